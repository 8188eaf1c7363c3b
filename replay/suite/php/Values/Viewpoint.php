<?php

declare(strict_types=1);

namespace Asis\Values;

use Asis\Failures\Unavailable;

/**
 * What a caller sees of the objects that pass between it and the project: their classes, which are the same, and all
 * but the project's private and protected properties. An object keeps its id from one call of a story to the next.
 */
final class Viewpoint
{
    /** A call may change an object that the caller got earlier, so this many of the latest are looked at again. */
    private const HELD = 24;

    /** How many known objects a look goes through: while the story has its effort left, and after that. */
    private const REACH = [5_000, 64];

    private const MOST_VALUES = 200_000;
    private const DEEPEST = 512;

    /** @var array<int, Node> Each as it was last seen. */
    public array $known = [];

    /** @var array<int, mixed> The objects and resources of the latest look. */
    public array $met = [];

    /** @var array<int, mixed> By id, the variables that are passed or bound by reference. */
    public array $variables = [];

    /** How many values the latest look has described. */
    public int $size = 0;

    /** @var (\Closure(\Closure): ?Node)|null Set while what is new is the caller's. It describes a closure. */
    public ?\Closure $ofNewClosure = null;

    /** @var \WeakMap<object, int> */
    private \WeakMap $ids;

    /** @var array<int|string, int> The same by the ids of resources and references. */
    private array $otherIds = [];

    /** @var array<int, \WeakReference<object>> */
    private array $held = [];

    /** @var array<string, array<string, \ReflectionProperty>> */
    private array $hidden = [];

    private int $reach = 0;

    /** @var array<int, mixed> As keys, the objects that the variables of the latest look hold. */
    private array $tops = [];

    /**
     * @param \Closure(string): bool $isCallers Whether a file is the caller's own.
     * @param int $effort How many values it describes before it looks less far.
     */
    public function __construct(
        private readonly \Closure $isCallers,
        private int $lastId = 0,
        private int $effort = 100_000,
    ) {
        $this->ids = new \WeakMap();
    }

    /**
     * Describes the variables and all that they lead to, and the held objects by themselves.
     *
     * @param list<array<mixed>> $groups Of variables.
     * @return array{list<array<mixed>>, array<int, Node>} Their terms, and the nodes.
     */
    public function look(array $groups, ?Handles $handles): array
    {
        [$snapshot, $this->met, $this->tops] = [Snapshot::from($this, $handles), [], []];
        $this->spend(0);
        $this->reach = self::REACH[$this->effort > 0 ? 0 : 1];
        foreach (array_filter(array_merge(...array_map(array_values(...), $groups)), is_object(...)) as $object) {
            $this->tops[$this->ids[$object] ?? ''] = true;
        }
        $terms = array_map(static fn (array $variables): array => $snapshot->entries($variables), $groups);
        $snapshot->nodes();
        $this->reach = 0;
        foreach ($this->held() as $object) {
            $snapshot->term($object);
        }
        return [$terms, $snapshot->nodes()];
    }

    /** Counts a look that describes so many values. */
    public function spend(int $size): void
    {
        [$this->effort, $this->size] = [$this->effort - $this->size, $size];
    }

    /** @return array<int, object> By id, those that the caller had in hand lately. */
    public function held(): array
    {
        $objects = [];
        foreach ($this->held as $id => $held) {
            if (($objects[$id] = $held->get()) === null) {
                unset($this->held[$id], $objects[$id]);
            }
        }
        return $objects;
    }

    /** @param array<mixed> $values The caller has these in hand. */
    public function hold(array $values): void
    {
        foreach (array_filter($values, is_object(...)) as $object) {
            if (($id = $this->idOf($object)) !== null) {
                unset($this->held[$id]);
                $this->held[$id] = \WeakReference::create($object);
            }
        }
        $this->held = \array_slice($this->held, -self::HELD, null, true);
    }

    public function idOf(object $object): ?int
    {
        return isset($this->known[$this->ids[$object] ?? '']) ? $this->ids[$object] : null;
    }

    public function identify(mixed $value): int
    {
        $id = \is_object($value)
            ? $this->ids[$value] ??= ++$this->lastId
            : $this->otherIds[get_resource_id($value)] ??= ++$this->lastId;
        $this->met[$id] = $value;
        return $id;
    }

    /** A caller sees the references that it has made itself. */
    public function seesReference(string $key): bool
    {
        return $this->ofNewClosure !== null || isset($this->otherIds[$key]);
    }

    public function identifyVariable(mixed &$variable, ?int $id = null): int
    {
        $key = \ReflectionReference::fromArrayElement([&$variable], 0)->getId();
        $id = $this->otherIds[$key] = $id ?? $this->otherIds[$key] ?? ++$this->lastId;
        $this->variables[$id] = &$variable;
        return $id;
    }

    public function forgetVariable(int $id): void
    {
        unset($this->otherIds[\ReflectionReference::fromArrayElement([&$this->variables[$id]], 0)->getId()]);
        unset($this->variables[$id], $this->known[$id]);
    }

    /** Gives an object or a resource this id, or else a new one. */
    public function rename(mixed $value, ?int $id = null): void
    {
        $id ??= ++$this->lastId;
        \is_object($value) ? $this->ids[$value] = $id : $this->otherIds[get_resource_id($value)] = $id;
    }

    public function passesOver(int $id): bool
    {
        return isset($this->known[$id]) && !isset($this->held[$id]) && !isset($this->tops[$id]) && $this->reach-- <= 0;
    }

    public function allow(int $values, int $depth): void
    {
        if (($this->size += $values) > self::MOST_VALUES || $depth > self::DEEPEST) {
            throw Unavailable::unusable('a value is too large to compare');
        }
    }

    /** A caller can only call a closure of the project's. Of its own, it sees the variables. */
    public function ofClosure(int $id, \Closure $closure, Snapshot $snapshot): Node
    {
        $known = $this->known[$id] ?? null;
        $own = $known ?? ($this->ofNewClosure ? ($this->ofNewClosure)($closure) : null);
        if ($own?->kind !== Node::CLOSURE) {
            return new Node(Node::OPAQUE, \Closure::class);
        }
        $variables = $snapshot->entries((new \ReflectionFunction($closure))->getClosureUsedVariables());
        return new Node(Node::CLOSURE, $own->label, $known->state ?? $snapshot->entries($own->state), $variables);
    }

    /**
     * What a library's class has gained since is left out too, while it has its default value.
     *
     * @param array<mixed> $properties
     * @return array<mixed>
     */
    public function visible(object $object, array $properties): array
    {
        $known = $this->known[$this->ids[$object]]->properties ?? null;
        $gained = $known === null ? [] : array_diff_key(Untraced::properties($object::class), $known);
        $isIdle = static fn (mixed $value, string $name): bool
            => Properties::of($object::class)->isAtDefault($name, $value);
        $idle = array_filter(array_intersect_key($properties, $gained), $isIdle, ARRAY_FILTER_USE_BOTH);
        return array_diff_key($properties, $this->hidden($object::class), $idle);
    }

    /** @return array<string, \ReflectionProperty> By their names in fixtures. */
    public function hidden(string $class): array
    {
        return $this->hidden[$class] ??= array_filter(
            array_diff_key(Properties::of($class)->declared(), Untraced::properties($class)),
            fn (\ReflectionProperty $it): bool => !$it->isPublic() && $this->declares($it->getDeclaringClass()),
        );
    }

    /** Whether the class or a parent is the project's, so that only a constructor may make its objects. */
    public function isProjects(string $class): bool
    {
        for ($type = new \ReflectionClass($class); $type; $type = $type->getParentClass()) {
            if ($this->declares($type)) {
                return true;
            }
        }
        return false;
    }

    /** @param \ReflectionClass<object> $class */
    private function declares(\ReflectionClass $class): bool
    {
        return $class->isUserDefined() && !($this->isCallers)($class->getFileName()) && !Untraced::holds($class);
    }
}
