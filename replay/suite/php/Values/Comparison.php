<?php

declare(strict_types=1);

namespace Asis\Values;

use Asis\Failures\Display;
use Asis\Failures\Unavailable;
use Asis\Source\Classes;

/**
 * Finds where actual terms differ from expected ones.
 *
 * A strict comparison also demands the same aliases: each expected node must pair with exactly
 * one actual node. A lenient one compares contents alone.
 */
final class Comparison
{
    private const MOST_DIFFERENCES = 8;

    /** @var list<string> */
    public array $differences = [];

    /** @var list<array{path: string, before: string, after: string}> The same, in parts. */
    public array $parts = [];

    /** @var list<array{string, int|string}|null> For each difference, the class and name of the property it lies in. */
    public array $places = [];

    /** The expected terms were pruned: they may lack keys, and say nothing of given nodes. */
    public bool $isPartial = false;

    /** @var array<int|string, string> See Secrets. */
    public array $pinned = [];

    /** @var array{string, int|string}|null */
    private ?array $place = null;

    /** @var array<int, int> In a strict comparison, the actual node that each expected one was paired with. */
    public array $actualOf = [];

    /** @var array<int, int> */
    private array $expectedOf = [];

    /** @var array<string, true> */
    private array $visited = [];

    /** @var \SplQueue<array{int, int, string}> Pairs of nodes to compare, with their path. */
    private \SplQueue $pending;

    /** @var array<int, true> Actual references that were taken for the plain values they hold. */
    private array $unwrapped = [];

    /**
     * @param array<int, Node> $given
     * @param array<int, Node> $expected The nodes that changed or are new.
     * @param array<int, Node> $actual
     */
    public function __construct(
        private readonly array $given,
        private readonly array $expected,
        private readonly array $actual,
        private readonly bool $isStrict,
        private readonly bool $withPositions,
    ) {
        $this->pending = new \SplQueue();
    }

    /** @param array{string, int|string}|null $place */
    public function differ(string $path, string $expected, string $actual, ?array $place = null): void
    {
        if (\count($this->differences) < self::MOST_DIFFERENCES) {
            $this->differences[] = "$path: recorded $expected, now $actual";
            $this->parts[] = ['path' => $path, 'before' => $expected, 'after' => $actual];
            $this->places[] = $place ?? $this->place;
        }
    }

    /** Compares two terms and everything that they reach. */
    public function compare(mixed $expected, mixed $actual, string $path): void
    {
        $this->terms($expected, $actual, $path);
        while (!$this->pending->isEmpty()) {
            $this->nodes(...$this->pending->dequeue());
        }
    }

    /** Compares a given node, unless a path led to it already. */
    public function compareGiven(int $id): void
    {
        if (isset($this->actual[$id])) {
            $this->compare(Tag::of(Tag::SEE, $id), Tag::of(Tag::SEE, $id), "the given {$this->given[$id]->label}");
        }
    }

    private function expectedNode(int $id): Node
    {
        return $this->expected[$id] ?? $this->given[$id]
            ?? throw Unavailable::unusable("the observation does not define \"@id\": $id");
    }

    private function terms(mixed $expected, mixed $actual, string $path): void
    {
        if (\is_array($expected) || $expected instanceof ArrayWithState) {
            if (\is_array($actual) || $actual instanceof ArrayWithState) {
                $this->arrays($expected, $actual, $path);
                return;
            }
        } elseif (\is_string($expected) && \is_string($actual)) {
            $actual = $this->pinned ? Secrets::mask($this->pinned, $expected, $actual) : $actual;
            if ($expected !== $actual && LineNumbers::strip($expected) !== LineNumbers::strip($actual)) {
                $this->differ($path, ...Display::contrast($expected, $actual));
            }
            return;
        }
        [$expectedId, $actualId] = [Tag::target($expected), Tag::target($actual)];
        $expectsReference = $expectedId !== null && $this->expectedNode($expectedId)->kind === Node::REFERENCE;
        $isReference = $actualId !== null && $this->actual[$actualId]->kind === Node::REFERENCE;
        if ($expectsReference && !$this->isStrict && !isset($this->expected[$expectedId])) {
            return; // The recording cannot tell whether a reference that it did not reach changed.
        }
        if ($isReference && !$expectsReference) {
            $this->unwrap($expected, $actualId, $path);
        } elseif ($expectsReference && !$isReference && !$this->isStrict) {
            $this->terms($this->expectedNode($expectedId)->state['value'], $actual, $path);
        } elseif ($expectedId !== null && $actualId !== null) {
            $this->pair($expectedId, $actualId, $path);
        } elseif ($expected !== $actual) {
            $this->differ($path, $this->show($expected, true), $this->show($actual, false));
        }
    }

    /** A reference that occurs once behaves as its value. */
    private function unwrap(mixed $expected, int $id, string $path): void
    {
        $isShared = isset($this->unwrapped[$id]) || isset($this->given[$id]) || isset($this->expectedOf[$id]);
        if ($this->isStrict && $isShared) {
            $this->differ($path, 'a value of its own', 'a reference to another');
            return;
        }
        $this->unwrapped[$id] = true;
        $this->terms($expected, $this->actual[$id]->state['value'], $path);
    }

    /**
     * @param array<mixed>|ArrayWithState $expected
     * @param array<mixed>|ArrayWithState $actual
     */
    private function arrays(array|ArrayWithState $expected, array|ArrayWithState $actual, string $path): void
    {
        [$expectedPosition, $actualPosition] = [$expected->position ?? 0, $actual->position ?? 0];
        if ($this->withPositions && $expectedPosition !== $actualPosition) {
            $this->differ($path, "its pointer at entry $expectedPosition", "at entry $actualPosition");
        }
        [$expected, $actual] = [$expected->entries ?? $expected, $actual->entries ?? $actual];
        if ($this->entries($expected, $actual, $path, '[%s]') && array_keys($expected) !== array_keys($actual)) {
            $this->differ("the order of keys in $path", ...Display::contrast(
                implode(', ', array_keys($expected)),
                implode(', ', array_keys($actual)),
            ));
        }
    }

    /**
     * Returns whether both have the same keys, in whatever order.
     *
     * @param array<mixed> $expected
     * @param array<mixed> $actual
     */
    private function entries(array $expected, array $actual, string $path, string $step, ?string $class = null): bool
    {
        $hasSameKeys = \count($expected) === \count($actual);
        $outer = $this->place;
        foreach ($expected as $key => $term) {
            $this->place = $class === null ? $outer : [$class, $key];
            if (!\array_key_exists($key, $actual)) {
                $this->differ(self::step($path, $step, $key), $this->show($term, true), 'nothing');
                $hasSameKeys = false;
            } elseif ((\is_array($term) && $term !== []) || \is_object($term) || $term !== $actual[$key]) {
                $this->terms($term, $actual[$key], self::step($path, $step, $key));
            }
        }
        foreach ($hasSameKeys || $this->isPartial ? [] : array_diff_key($actual, $expected) as $key => $term) {
            $this->place = $class === null ? $outer : [$class, $key];
            $this->differ(self::step($path, $step, $key), 'nothing', $this->show($term, false));
        }
        $this->place = $outer;
        return $hasSameKeys;
    }

    private static function step(string $path, string $step, int|string $key): string
    {
        $short = strlen($path) > 200 ? substr($path, 0, 60) . '...' . substr($path, -100) : $path;
        return $short . sprintf($step, \is_string($key) && $step === '[%s]' ? "'$key'" : $key);
    }

    private function pair(int $expectedId, int $actualId, string $path): void
    {
        if ($this->isStrict) {
            $isGiven = isset($this->given[$expectedId]) || isset($this->given[$actualId]);
            $fits = $isGiven
                ? $expectedId === $actualId
                : ($this->actualOf[$expectedId] ?? $actualId) === $actualId
                    && ($this->expectedOf[$actualId] ?? $expectedId) === $expectedId
                    && !isset($this->unwrapped[$actualId]);
            if (!$fits) {
                $this->differ($path, $this->identity($expectedId, true), $this->identity($actualId, false));
                return;
            }
            $this->actualOf[$expectedId] = $actualId;
            $this->expectedOf[$actualId] = $expectedId;
        }
        if ($this->isPartial && $expectedId === $actualId && isset($this->given[$actualId])) {
            return;
        }
        if (!isset($this->visited["$expectedId $actualId"])) {
            $this->visited["$expectedId $actualId"] = true;
            $this->pending->enqueue([$expectedId, $actualId, $path]);
        }
    }

    private function identity(int $id, bool $isExpected): string
    {
        $label = ($isExpected ? $this->expectedNode($id) : $this->actual[$id])->label ?: 'reference';
        $isMet = $isExpected ? isset($this->actualOf[$id]) : isset($this->expectedOf[$id]);
        return match (true) {
            isset($this->given[$id]) => "the given $label (\"@id\": $id)",
            $isMet => "the same $label as elsewhere",
            default => "a new $label",
        };
    }

    private function nodes(int $expectedId, int $actualId, string $path): void
    {
        [$expected, $actual] = [$this->expectedNode($expectedId), $this->actual[$actualId]];
        if ($expected === $actual) {
            return;
        }
        $labels = [$actual->label, ...$actual->aliases];
        if ($expected->kind !== $actual->kind || !in_array($expected->label, $labels, true)) {
            $this->differ($path, Display::quote($expected->label), Display::quote($actual->label));
            return;
        }
        $compared = static fn (Node $node): array => match (true) {
            Insides::areIn($node) => Insides::compared($node->state),
            Lazy::covers($node) => Lazy::compared($node->state, isset($expected->state['initializer'])),
            default => Insides::ofBoth($node->state, $node === $expected ? $actual->state : $expected->state),
        };
        $step = $expected->kind === Node::REFERENCE ? '' : '{%s}';
        // A double answers with a whole copy of what the call was given in part.
        $uncompared = $this->isPartial ? [Omissions::FIELD => true] : [];
        $this->entries(array_diff_key($compared($expected), $uncompared), $compared($actual), $path, $step);
        if ($expected->kind === Node::CLOSURE) {
            $this->variables($expected->properties, $actual->properties, $path);
        } else {
            $this->properties($expected, $actual, $path, $this->given[$actualId] ?? null);
        }
    }

    /**
     * The names of a closure's variables are not behaviour, so renamed ones are paired by position.
     *
     * @param array<mixed> $expected
     * @param array<mixed> $actual
     */
    private function variables(array $expected, array $actual, string $path): void
    {
        if (\count($expected) === \count($actual) && array_diff_key($expected, $actual) !== []) {
            $actual = array_combine(array_keys($expected), $actual);
        }
        $this->entries($expected, $actual, $path, '{$%s}');
    }

    private function properties(Node $expected, Node $actual, string $path, ?Node $given): void
    {
        $unset = Tag::of(Tag::UNSET);
        $gone = array_flip(array_keys($expected->properties, $unset, true));
        // The snapshot marks as unset only what was left to its default. Any other is just absent.
        if ($gone !== [] && $given !== null && $actual->kind === Node::OBJECT) {
            $defaults = Properties::of(Classes::named($actual->label))->withDefaults();
            $gone = array_diff_key($gone, array_diff_key($defaults, $given->properties));
        }
        $ignored = Untraced::ignoredProperties($expected, $actual, $given);
        $wanted = array_diff_key($expected->properties, $gone, $ignored);
        $found = $ignored === [] ? $actual->properties : array_diff_key($actual->properties, $ignored);
        // The snapshot leaves out a given object's new property while it has its default value.
        $leftOut = $given === null ? [] : array_diff_key($wanted, $actual->properties, $given->properties);
        foreach ($leftOut as $name => $term) {
            $class = $actual->kind === Node::OBJECT ? Classes::named($actual->label) : \stdClass::class;
            if (Properties::of($class)->isAtDefault($name, $term)) {
                unset($wanted[$name]);
            }
        }
        if ($this->entries($wanted, $found, $path, '->%s', $actual->label) && \count($actual->dynamic) > 1) {
            $order = array_keys(array_intersect_key($wanted, array_flip($actual->dynamic)));
            if ($order !== $actual->dynamic) {
                $lists = [implode(', ', $order), implode(', ', $actual->dynamic)];
                $this->differ("the order of properties in $path", ...$lists);
            }
        }
    }

    private function show(mixed $term, bool $isExpected): string
    {
        return match (true) {
            \is_string($term) => Display::quote($term),
            \is_float($term) => json_encode($term, JSON_PRESERVE_ZERO_FRACTION),
            \is_array($term), $term instanceof ArrayWithState => 'an array of ' . \count($term->entries ?? $term),
            !$term instanceof Tag => json_encode($term),
            $term->kind === Tag::SEE => $this->identity((int) $term->name, $isExpected),
            $term->kind === Tag::UNSET => 'nothing',
            default => (string) $term->name,
        };
    }
}
