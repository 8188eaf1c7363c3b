<?php

declare(strict_types=1);

namespace Asis\Values;

use Asis\Source\Classes;

/** Describes live values as terms and nodes. What was given keeps its id. No user code runs. */
final class Snapshot
{
    /** Built-in classes, besides exceptions, whose whole state is in their properties. */
    private const PLAIN_BUILT_INS = [
        \stdClass::class, \PhpToken::class, \LibXMLError::class, \Attribute::class,
        \CURLFile::class, \CURLStringFile::class, \SoapHeader::class, \SoapParam::class, \SoapVar::class,
    ];

    /** @var array<string, bool> */
    private static array $plainClasses = [];

    /** @var array<int, Node> */
    private array $nodes = [];

    /** @var array<int|string, int> Ids by object id, reference id or resource id. */
    private array $ids = [];

    /** @var array<int, object> */
    private array $undescribed = [];

    /** @var array<int, array{array<string, mixed>, array<string, mixed>}> By key: insides as built, and as given. */
    private array $insides = [];

    private int $lastId;

    /** Set where only what a caller can see is described. */
    private ?Viewpoint $viewpoint = null;

    private int $depth = 0;

    /**
     * @param array<int, Node> $given
     * @param bool $withPositions Whether the internal pointers of arrays are described.
     * @param array<int, mixed> $untouched By id, the objects that are known to be as they were built.
     */
    public function __construct(
        private readonly array $given,
        Builder $builder,
        private readonly bool $withPositions,
        private readonly ?Handles $handles = null,
        array $untouched = [],
    ) {
        $this->lastId = max([0, ...array_keys($given)]);
        $closures = [];
        foreach ($builder->built as $id => $value) {
            $this->ids[self::key($value)] = $id;
            $node = $given[$id];
            $isSubclass = $node->kind === Node::OPAQUE && $node->properties;
            if (isset($builder->insides[$id])) {
                $this->insides[self::key($value)] = [$builder->insides[$id], $node->state];
            }
            if ($isSubclass || ($node->kind === Node::OBJECT && (!isset($untouched[$id]) || Lazy::covers($node)))) {
                $this->undescribed[$id] = $value;
            } elseif ($node->kind === Node::CLOSURE && Insides::read($value) !== []) {
                $closures[$id] = $value;
            } elseif (isset($builder->insides[$id])) {
                $this->nodes[$id] = new Node($node->kind, $node->label, $this->inside($value));
            } else {
                $this->nodes[$id] = $node;
            }
        }
        $variables = [];
        foreach (array_keys($builder->variables) as $id) {
            $variables[$id] = &$builder->variables[$id];
            $this->ids[\ReflectionReference::fromArrayElement($variables, $id)->getId()] = $id;
        }
        foreach ($variables as $id => $value) {
            $this->nodes[$id] = new Node(Node::REFERENCE, '', ['value' => $this->term($value)]);
        }
        // Only its static variables can change in a given closure.
        foreach ($closures as $id => $closure) {
            $state = array_replace($given[$id]->state, $this->entries(Insides::read($closure)));
            $this->nodes[$id] = new Node(Node::CLOSURE, $given[$id]->label, $state, $given[$id]->properties);
        }
    }

    public static function from(Viewpoint $viewpoint, ?Handles $handles): self
    {
        $snapshot = new self([], new Builder([]), false, $handles);
        $snapshot->viewpoint = $viewpoint;
        return $snapshot;
    }

    private static function key(mixed $value): int
    {
        return \is_object($value) ? spl_object_id($value) : -get_resource_id($value);
    }

    public function term(mixed $value): mixed
    {
        return match (true) {
            \is_float($value) => Tag::ofFloat($value),
            $value === null || \is_scalar($value) => $value,
            \is_array($value) => $this->ofArray($value),
            $value instanceof \UnitEnum => Tag::of(Tag::ENUM, $value::class . '::' . $value->name),
            default => Tag::of(Tag::SEE, $this->ids[self::key($value)] ??= $this->meet($value)),
        };
    }

    private function meet(mixed $value): int
    {
        $id = $this->viewpoint?->identify($value) ?? ++$this->lastId;
        if ($this->viewpoint?->passesOver($id)) {
            return $id;
        }
        $handle = $this->handles?->numberOf($value);
        if ($handle !== null) {
            $this->nodes[$id] = $this->ofOpaque($value, ['handle' => $handle]);
        } elseif (\is_object($value)) {
            $this->undescribed[$id] = $value;
        } else {
            $isContext = get_resource_type($value) === 'stream-context';
            $state = $isContext ? ['options' => stream_context_get_options($value)] : [];
            $this->nodes[$id] = $this->ofOpaque($value, $state);
        }
        return $id;
    }

    /**
     * What a subclass adds to a built-in is in reach, though the built-in's own state is not.
     *
     * @param array<string, mixed> $state
     */
    private function ofOpaque(mixed $value, array $state): Node
    {
        $state += $this->inside($value);
        if (!\is_object($value)) {
            return new Node(Node::OPAQUE, 'resource', $this->entries($state));
        }
        $label = Doubles::original($value);
        // SimpleXML shows an element's children as its properties.
        $isSubclass = $label === null && !self::isPlain($value) && !isset($state['view'])
            && (new \ReflectionClass($value))->isUserDefined();
        $properties = $isSubclass ? Properties::of($value::class)->read($value)[0] : [];
        $properties = array_diff_key($properties, $this->viewpoint?->hidden($value::class) ?? []);
        return new Node(Node::OPAQUE, $label ?? Classes::labels($value::class)[0], $state, $this->entries($properties));
    }

    /**
     * A value that is as it was built counts as it was given, since a build is not always exact.
     *
     * @return array<string, mixed>
     */
    private function inside(mixed $value): array
    {
        $now = Insides::read($value);
        [$asBuilt, $asGiven] = $this->insides[self::key($value)] ?? [null, null];
        return $now === $asBuilt ? $asGiven : $now;
    }

    /**
     * @param array<mixed> $array
     * @return array<mixed>|ArrayWithState
     */
    private function ofArray(array $array): array|ArrayWithState
    {
        if (!$this->withPositions || key($array) === array_key_first($array)) {
            return $this->entries($array);
        }
        $position = key($array) === null ? \count($array) : array_search(key($array), array_keys($array), true);
        return new ArrayWithState($this->entries($array), null, $position);
    }

    /**
     * @param array<mixed> $values
     * @return array<mixed>
     */
    public function entries(array $values): array
    {
        $terms = [];
        $this->viewpoint?->allow(\count($values), ++$this->depth);
        foreach ($values as $key => $value) {
            $reference = \ReflectionReference::fromArrayElement($values, $key)?->getId();
            if ($reference === null || $this->viewpoint?->seesReference($reference) === false) {
                $isPlain = \is_string($value) || \is_int($value) || \is_bool($value) || $value === null;
                $terms[$key] = $isPlain ? $value : $this->term($value);
                continue;
            }
            if (!isset($this->ids[$reference])) {
                $id = $this->ids[$reference] = $this->viewpoint?->identifyVariable($values[$key]) ?? ++$this->lastId;
                $this->nodes[$id] = new Node(Node::REFERENCE, '', ['value' => $this->term($value)]);
            }
            $terms[$key] = Tag::of(Tag::SEE, $this->ids[$reference]);
        }
        $this->depth--;
        return $terms;
    }

    /**
     * Every given node as it is now, and every node that the terms so far reach.
     *
     * @return array<int, Node>
     */
    public function nodes(): array
    {
        while (($id = array_key_last($this->undescribed)) !== null) {
            $object = $this->undescribed[$id];
            unset($this->undescribed[$id]);
            $this->nodes[$id] = $object instanceof \Closure
                ? $this->viewpoint?->ofClosure($id, $object, $this) ?? $this->ofClosure($object)
                : $this->ofObject($object, $this->given[$id] ?? null);
        }
        return $this->nodes;
    }

    private function ofClosure(\Closure $closure): Node
    {
        [$labels, $state, $variables] = Closures::read($closure);
        if ($labels === []) {
            return new Node(Node::OPAQUE, \Closure::class);
        }
        $node = new Node(Node::CLOSURE, $labels[0], $this->entries($state), $this->entries($variables));
        $node->aliases = $labels;
        return $node;
    }

    private function ofObject(object $object, ?Node $given): Node
    {
        $labels = Classes::labels($object::class);
        $lazy = PHP_VERSION_ID >= 80400 ? Lazy::read($object) : null;
        $state = match (true) {
            $lazy !== null => $lazy,
            self::$plainClasses[$object::class] ??= self::isPlain($object) => [],
            Dates::covers($object::class) => Dates::read($object),
            Containers::base($object) !== null => Containers::read($object),
            // The recording has found all of its state in its properties, as with a SessionHandler.
            $given?->kind === Node::OBJECT => [],
            default => null,
        };
        if ($state === null) {
            return $this->ofOpaque($object, []);
        }
        $properties = Properties::of($object::class);
        [$values, $dynamic] = isset($lazy['instance']) ? [[], []] : $properties->read($object);
        $values = $this->viewpoint?->visible($object, $values) ?? $values;
        // One that was left to its default is gone only if the call has unset it.
        $gone = !$given || $lazy ? [] : array_diff_key($properties->withDefaults(), $given->properties, $values);
        // A property that was pruned, or that the class has gained since, is no change of the call's.
        foreach ($given === null ? [] : array_diff_key($values, $given->properties) as $name => $value) {
            if ($properties->isAtDefault($name, $value)) {
                unset($values[$name]);
            }
        }
        $isStillLazy = isset($lazy['lazy'], $given->state['lazy']);
        [$state, $values] = [$isStillLazy ? $given->state : $this->entries($state), $this->entries($values)];
        $values += $gone === [] ? [] : array_fill_keys(array_keys($gone), Tag::of(Tag::UNSET));
        $state += array_intersect_key($given->state ?? [], [Omissions::FIELD => true]);
        $node = new Node(Node::OBJECT, $labels[0], $state, $values);
        $node->aliases = $labels;
        $node->dynamic = $dynamic;
        return $node;
    }

    private static function isPlain(object $object): bool
    {
        $class = new \ReflectionClass($object);
        while ($class && $class->isUserDefined()) {
            $class = $class->getParentClass();
        }
        return !$class || $object instanceof \Throwable || in_array($class->name, self::PLAIN_BUILT_INS, true);
    }
}
