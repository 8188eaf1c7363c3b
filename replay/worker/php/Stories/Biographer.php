<?php

declare(strict_types=1);

namespace Asis\Worker\Stories;

use Asis\Engine;
use Asis\Fixtures\Outcome;
use Asis\Source\Carried;
use Asis\Values\Node;
use Asis\Values\Tag;
use Asis\Values\Viewpoint;
use Asis\Worker\Protocol\Encoder;
use Asis\Worker\Protocol\Json;

/**
 * Follows the objects within a replayed story that are made from plain values, whoever makes and calls them.
 * It gives, for a call on such an object, the few steps that lead to it.
 */
final class Biographer
{
    private const MOST_STEPS = 8;
    private const MOST_BYTES = 2_500;
    private const STORIES_PER_FUNCTION = 24;

    /** It looks away after so many calls. */
    private const MOST_CALLS = 20_000;

    /** @var list<Json> Each is a list of steps. */
    private array $stories = [];

    private readonly Viewpoint $view;

    /** @var \WeakMap<object, array<int, array<string, mixed>>> By their turns, the steps that have made it what it is. */
    private \WeakMap $histories;

    /** @var list<array{?Crossing, ?object, array<int, array<string, mixed>>, string, bool}> As begin() leaves them. */
    private array $open = [];

    /** @var array<string, array<string, true>> By function, digests of the calls that have a story. */
    private array $told = [];

    /** @var array<string, bool> */
    private array $wanted = [];

    private int $calls = 0;

    public function __construct()
    {
        [$this->view, $this->histories] = [new Viewpoint(Carried::holds(...)), new \WeakMap()];
        Engine\report_crossings($this->wants(...), $this->begin(...), $this->end(...), true);
    }

    /** @return list<Json> Those since this was last asked. */
    public function take(): array
    {
        return array_splice($this->stories, 0);
    }

    private function wants(string $file, string $class, string $name): bool
    {
        return $class !== '' && $this->calls < self::MOST_CALLS && $this->wanted["$class::$name"] ??= $file !== ''
            && method_exists($class, $name) && (new \ReflectionMethod($class, $name))->isPublic()
            && !str_starts_with($class, 'Asis\\') && $this->view->isProjects($class);
    }

    /** @param array<string, mixed> $call */
    private function begin(array $call): void
    {
        $this->calls++;
        [$object, $crossing, $earlier] = [$call['this'] ?? null, null, []];
        $isByItself = $object !== null && in_array($object, array_column($this->open, 1), true);
        $isNew = $object !== null && !$isByItself
            && str_ends_with(strtolower($call['function'] ?? ''), '::__construct');
        $objects = array_filter([$isNew ? null : $object, ...array_values($call['arguments'] ?? [])], is_object(...));
        $isKnown = fn (object $it): bool => isset($this->histories[$it]);
        $areKnown = array_filter($objects, $isKnown) === $objects;
        if (!isset($call['generator']) && ($isNew || $objects !== []) && $areKnown) {
            $earlier = array_replace([], ...array_map(fn (object $it): array => $this->histories[$it], $objects));
            $crossing = $this->given($call, $earlier);
        }
        $this->open[] = [$crossing, $object, $earlier, self::state($object), $isByItself];
    }

    /**
     * @param array<string, mixed> $call
     * @param array<int, array<string, mixed>> $earlier
     */
    private function given(array $call, array $earlier): ?Crossing
    {
        try {
            $crossing = Crossing::of($call, $this->view);
            [$terms, $nodes] = $this->view->look([[$crossing->receiver], $crossing->input], null);
        } catch (\Throwable) {
            return null;
        }
        [$step, $this->view->met] = [$crossing->step, []];
        [$step->receiver, $step->input] = [$terms[0][0], $terms[1]];
        foreach ($nodes as $id => $node) {
            if (($known = $this->view->known[$id] ?? null) === null || !$node->isAssignableTo($known)) {
                return null;
            }
            if ($assigned = Encoder::differing($known->properties, $node->properties)) {
                $step->nodes[$id] = new Node($node->kind, $node->label, [], $assigned);
            }
        }
        return count($earlier) < self::MOST_STEPS ? $crossing : null;
    }

    /** @param array<string, mixed> $ending */
    private function end(array $ending): void
    {
        [$crossing, $object, $steps, $before, $isByItself] = array_pop($this->open);
        $hasChanged = $object !== null && !$isByItself && self::state($object) !== $before;
        $isNew = $crossing !== null && $object !== null && $crossing->receiver === null;
        $known = [];
        $step = $crossing === null ? null : $this->concluded($crossing, $isNew ? $object : null, $ending, $known);
        $steps[$this->calls++] = $step;
        if ($step !== null && !isset($ending['thrown']) && ($isNew || $hasChanged)) {
            $this->histories[$object] = $steps;
            foreach ($known as $id => $node) {
                $this->view->known[$id] = $node;
            }
        } elseif ($hasChanged) {
            unset($this->histories[$object]);
        }
        if ($step !== null && !$isNew) {
            $this->keep($crossing->step->function, $steps);
        }
    }

    /**
     * @param array<string, mixed> $ending
     * @param array<int, Node> $known Gets the step's nodes.
     * @return array<string, mixed>|null
     */
    private function concluded(Crossing $crossing, ?object $made, array $ending, array &$known): ?array
    {
        if (!isset($ending['printed']) || count($ending) < 2) {
            return null;
        }
        [$outcome, $result] = [new Outcome(), $ending['thrown'] ?? $made ?? $ending['result']];
        try {
            [$terms, $nodes] = $this->view->look([[$result, $crossing->receiver], $crossing->input], null);
        } catch (\Throwable) {
            return null;
        } finally {
            $this->view->met = [];
        }
        foreach (array_keys(array_intersect_key($nodes, $this->view->known)) as $id) {
            $known[$id] = ($crossing->step->nodes[$id] ?? null)?->assignedTo($this->view->known[$id])
                ?? $this->view->known[$id];
        }
        $isNews = static fn (Node $node, int $id): bool => !($known[$id] ?? null)?->isSameAs($node);
        $outcome->ending = isset($ending['thrown']) ? Outcome::THREW : Outcome::RETURNED;
        [$outcome->value, $outcome->printed] = [$terms[0][0], $ending['printed']];
        $outcome->nodes = array_filter($nodes, $isNews, ARRAY_FILTER_USE_BOTH);
        $json = Encoder::given($crossing->step) + Encoder::stepOutcome($outcome, $known);
        // Only its own object is followed from here on.
        $own = Tag::target($made === null ? $crossing->step->receiver : $outcome->value);
        $known = array_intersect_key($known, [$own => true]);
        return $json;
    }

    /** @param array<int, array<string, mixed>> $steps */
    private function keep(string $function, array $steps): void
    {
        ksort($steps);
        $last = array_pop($steps);
        // The earlier calls are there for what they do.
        $plain = static fn (array $step): array => in_array($step['output'], [null, $step['this'] ?? null], true)
            ? ['output' => null, 'discarded' => true] + $step
            : $step;
        $story = Json::of([...array_map($plain, $steps), $last]);
        $digest = preg_replace('/"@see":\d+|"\d+":\{"@object"/', '', Json::of($last)->text);
        $hasRoom = count($this->told[$function] ?? []) < self::STORIES_PER_FUNCTION;
        if ($hasRoom && !isset($this->told[$function][$digest]) && strlen($story->text) <= self::MOST_BYTES) {
            [$this->told[$function][$digest], $this->stories[]] = [true, $story];
        }
    }

    /** Tells whether a call has changed an object's own properties. */
    private static function state(?object $object): string
    {
        $values = $object === null ? [] : get_mangled_object_vars($object);
        $shown = static fn (mixed $it): mixed => is_object($it) ? spl_object_id($it) : $it;
        $flat = static function (mixed $it, int $levels) use (&$flat, $shown): mixed {
            return !is_array($it) ? $shown($it) : ($levels === 0 || count($it) > 64
                ? count($it)
                : array_map(static fn (mixed $item): mixed => $flat($item, $levels - 1), $it));
        };
        return serialize($flat($values, 4));
    }
}
