<?php

declare(strict_types=1);

namespace Asis\Calls;

use Asis\Engine;
use Asis\Failures\Unavailable;
use Asis\Fixtures\Observation;
use Asis\Fixtures\Outcome;
use Asis\Runtime\Fence;
use Asis\Runtime\ProjectRoot;
use Asis\Runtime\Settings;
use Asis\Source\Carried;
use Asis\Source\Classes;
use Asis\Values\Builder;
use Asis\Values\Comparison;
use Asis\Values\Node;
use Asis\Values\Properties;
use Asis\Values\Viewpoint;

/**
 * Makes a driver's calls again, one after another. The project's objects come from today's constructors and from
 * earlier steps, and only what a caller can see of them is compared.
 */
final class Story
{
    /** The name of a step that loads a file. */
    public const LOAD = 'require';

    /** Above the ids of any fixture. */
    private const FIRST_NEW_ID = 1 << 40;

    /** Readies a process that has loaded nothing. */
    public static \Closure $prepare;

    /** The step that is being made. */
    public int $position = 0;

    /** @var array<int, mixed> Objects and resources by id. */
    private array $live = [];

    /** @var array<int, Node> As they really are, where a story is retold. */
    private array $today = [];

    private readonly Viewpoint $view;
    private ?object $receiver = null;

    /** @var array<mixed> */
    private array $input = [];

    /** @var array<int, int> Of the objects in the caller's hand, before the step. */
    private array $imprint = [];

    public function __construct(
        private readonly Observation $story,
        private readonly Interceptor $interceptor,
        private readonly Outcome $outcome,
        private readonly ?Precedent $precedent,
    ) {
        $this->view = new Viewpoint(Carried::holds(...), self::FIRST_NEW_ID);
        $story->sapi === null || (self::$prepare)();
    }

    /** @param \Closure(\Closure): bool $attempt Runs what comes before or after a call, and says whether that worked. */
    public function play(\Closure $attempt): void
    {
        foreach ($this->story->steps as $this->position => $step) {
            [$call, $actual] = [null, new Outcome()];
            $this->precedent && ($this->precedent->onStep)();
            $prepare = function () use ($step, &$call): void {
                $call = $this->prepare($step);
                if ($this->precedent?->concerns($this->position)) {
                    $this->imprint = Engine\imprint($this->view->held());
                }
            };
            $goesOn = $attempt($prepare) && $this->call($call, $actual)
                && $attempt(fn () => $this->judge($step, $actual));
            if (!$goesOn || ($this->outcome->differences !== [] && !$this->story->isRetold)) {
                return;
            }
        }
    }

    private function prepare(Observation $step): \Closure
    {
        foreach ($step->declarations as $name => $source) {
            Carried::declare($name, $source);
        }
        Settings::change($step->settings);
        foreach ($step->state['constants'] ?? [] as $name => $value) {
            is_scalar($value) && Variables::write('constants', $name, $value);
        }
        $state = $this->build($step);
        foreach ($state as $group => $values) {
            foreach ($values as $name => $value) {
                Variables::write($group, (string) $name, $value);
            }
        }
        if ($step->function !== self::LOAD) {
            return Invocation::prepare($step, $this->receiver, $this->input);
        }
        $file = ProjectRoot::path($name = $this->input['file']);
        return is_file($file)
            ? static fn (): mixed => Variables::includeGlobally($file, false)
            : throw Unavailable::missing("the file $name is not there");
    }

    /** @return array<string, array<mixed>> The globals, statics and constants that the caller has set. */
    private function build(Observation $step): array
    {
        $assigned = [];
        foreach ($step->nodes as $id => $node) {
            $isNew = !isset($this->view->known[$id]);
            $this->today[$id] = $node->assignedTo($this->today[$id] ?? null);
            $this->view->known[$id] = $node->assignedTo($this->view->known[$id] ?? null);
            $class = $isNew && $node->kind === Node::OBJECT ? Classes::named($node->label) : null;
            if ($class !== null && $this->view->isProjects($class)) {
                [$this->live[$id], $isNew] = [new $class(), false];
            }
            if (!$isNew) {
                $assigned[$id] = $node->kind === Node::REFERENCE ? $node->state : $node->properties;
            }
        }
        $builder = new Builder($this->view->known, $this->interceptor->handles);
        [$builder->built, $builder->variables] = [$this->live, $this->view->variables];
        [$this->receiver, $this->input, $state, $assigned]
            = $builder->build([$step->receiver, $step->input, $step->state, $assigned]);
        $built = self::pick($builder->built, $step->nodes);
        if (count($builder->built) > count($this->live) + count(array_diff_key($built, $this->live))) {
            throw Unavailable::unusable('an earlier call no longer gives an object that this one needs');
        }
        $builder->built = [];
        $this->bind($built);
        $this->interceptor->give($built);
        foreach (array_keys(array_intersect_key($builder->variables, $step->nodes)) as $id) {
            $this->view->identifyVariable($builder->variables[$id], $id);
        }
        foreach ($assigned as $id => $values) {
            foreach ($values as $name => $value) {
                isset($this->live[$id])
                    ? Properties::of($this->live[$id]::class)->set($this->live[$id], $name, $value)
                    : $this->view->variables[$id] = $value;
            }
        }
        $this->view->hold([...$built, $this->receiver, ...array_values($this->input)]);
        return $state;
    }

    /**
     * What array_intersect_key() gives, without a walk through all that a long story has.
     *
     * @param array<int, mixed> $all
     * @param array<int, mixed> $keys
     * @return array<int, mixed>
     */
    private static function pick(array $all, array $keys): array
    {
        $found = array_keys(array_intersect_key($keys, $all));
        return array_combine($found, array_map(static fn (int $id): mixed => $all[$id], $found));
    }

    /** @param array<int, mixed> $values */
    private function bind(array $values): void
    {
        foreach ($values as $id => $value) {
            $this->view->rename($this->live[$id] = $value, $id);
            \is_object($value) && $this->precedent?->identify($value, $id);
        }
    }

    /** Returns whether it came back. The outcome then holds the live result. */
    private function call(\Closure $call, Outcome $actual): bool
    {
        ob_start();
        $level = ob_get_level();
        $status = Fence::call(static function () use ($call, $actual): void {
            try {
                $actual->value = $call();
            } catch (\Throwable $thrown) {
                [$actual->ending, $actual->value] = [Outcome::THREW, $thrown];
            }
        }, $this->story->sapi !== null);
        if ($status !== null || ob_get_level() !== $level) {
            $now = $status === null ? 'with other output buffers' : Outcome::EXITED;
            $this->differ([['path' => 'the way it ends', 'before' => 'it comes back', 'after' => $now]]);
            return false;
        }
        $actual->printed = ob_get_clean();
        return true;
    }

    private function judge(Observation $step, Outcome $actual): void
    {
        $result = $step->isDiscarded && $actual->ending === Outcome::RETURNED ? null : $actual->value;
        [$made, $size] = $this->recall($step, $result, $actual) ?? [$this->compare($step, $result, $actual), null];
        if ($size === null) {
            $this->precedent?->learn($this->position, $made, $this->view->size);
        } else {
            $this->view->spend($size);
        }
        $this->bind($made);
        foreach ($step->outcome->nodes as $id => $node) {
            $this->view->known[$id] = $node;
        }
        $this->view->hold([$result]);
        $this->story->isRetold && $this->keep($step, $result, $actual);
    }

    /** @return array{array<int, object>, int}|null */
    private function recall(Observation $step, mixed $result, Outcome $actual): ?array
    {
        if (!$this->precedent?->concerns($this->position)) {
            return null;
        }
        $held = $this->view->held();
        $changed = array_diff_key($held, array_intersect_assoc($this->imprint, Engine\imprint($held)));
        $values = [$this->interceptor->handles?->values, $this->variables($step, $result), $changed];
        return $this->precedent->recall($this->position, [$values, $actual->ending, $actual->printed]);
    }

    /** @return array<int, mixed> By the fixture's ids, the objects and resources that are new. */
    private function compare(Observation $step, mixed $result, Outcome $actual): array
    {
        $expected = $step->outcome;
        $this->describe($step, $result, $actual);
        $nodes = $actual->nodes;
        $actual->nodes += self::pick($this->view->known, $this->view->met);
        $comparison = new Comparison($this->view->known, $expected->nodes, $actual->nodes, true, false);
        $comparison->pinned = $this->story->pinned;
        OutcomeComparator::compareEndings($comparison, $expected, $actual);
        OutcomeComparator::compareInput($comparison, $step);
        foreach ($expected->state as $group => $terms) {
            foreach ($terms as $name => $term) {
                $path = $group === 'globals' ? "the global \$$name" : $name;
                $comparison->compare($term, $actual->state[$group][$name], $path);
            }
        }
        array_map($comparison->compareGiven(...), array_keys(array_intersect_key($nodes, $this->view->known)));
        $comparison->compare($expected->printed, $actual->printed, 'printed');
        $comparison->parts === [] || $this->differ($comparison->parts, $comparison->places);

        [$pairs, $met] = [array_diff_key($comparison->actualOf, $this->view->known), $this->view->met];
        $actual->nodes = [];
        $pairs = array_filter($pairs, static fn (int $id): bool => isset($met[$id]));
        return array_map(static fn (int $id): mixed => $met[$id], $pairs);
    }

    /** @return list<array<mixed>> In groups, what a caller looks at after the step. */
    private function variables(Observation $step, mixed $result): array
    {
        $groups = [[$result, $this->receiver], $this->input];
        $groups[] = self::pick($this->live, $step->outcome->nodes);
        foreach ($step->outcome->state as $group => $terms) {
            $read = static fn (int|string $name): mixed => Variables::read($group, (string) $name)[0] ?? null;
            $groups[] = array_combine(array_keys($terms), array_map($read, array_keys($terms)));
        }
        return $groups;
    }

    /** Fills in the terms and nodes. */
    private function describe(Observation $step, mixed $result, Outcome $actual): void
    {
        [$terms, $actual->nodes] = $this->view->look($this->variables($step, $result), $this->interceptor->handles);
        $actual->value = $terms[0][0];
        $actual->state = array_combine(array_keys($step->outcome->state), array_slice($terms, 3));
    }

    /** Describes the outcome again, now that its objects have the fixture's ids. */
    private function keep(Observation $step, mixed $result, Outcome $actual): void
    {
        $this->describe($step, $result, $actual);
        $isNews = fn (Node $node, int $id): bool => !isset($this->today[$id]) || !$this->today[$id]->isSameAs($node);
        $actual->nodes = array_filter($actual->nodes, $isNews, ARRAY_FILTER_USE_BOTH);
        foreach ($actual->nodes as $id => $node) {
            $this->today[$id] = $node;
        }
        $this->outcome->steps[] = $actual;
    }

    /**
     * @param list<array{path: string, before: string, after: string}> $parts
     * @param list<array{string, int|string}|null> $places
     */
    private function differ(array $parts, array $places = [null]): void
    {
        $call = sprintf('call %d (%s)', $this->position + 1, $this->story->steps[$this->position]->function);
        $placed = static fn (array $part, ?array $place): array
            => ["$call, {$part['path']}", $part['before'], $part['after'], $place];
        $this->outcome->differences[$this->position] = array_map($placed, $parts, $places);
    }
}
