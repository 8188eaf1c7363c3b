<?php

declare(strict_types=1);

namespace Asis\Values;

use Asis\Engine;
use Asis\Failures\SetupFailure;
use Asis\Failures\Unavailable;
use Asis\Runtime\Extension;
use Asis\Source\Classes;

/**
 * Builds live values from terms, without running constructors or magic methods.
 *
 * Objects are allocated when they are first mentioned and filled later, so cycles and long
 * chains need no recursion.
 */
final class Builder
{
    /** @var array<int, mixed> The objects and resources that were built, by id. */
    public array $built = [];

    /** @var array<int, mixed> One variable for each reference, by id. */
    public array $variables = [];

    /** @var array<int, array<string, mixed>> By id, what was inside each opaque value as it was built. */
    public array $insides = [];

    /** Why the first dummy that the code called could not be the real thing. */
    public ?SetupFailure $calledDummy = null;

    /** @var array<string, \ReflectionClass<object>> By label, the classes that reflection can make. */
    private static array $ordinary = [];

    /** @var list<int> */
    private array $emptyVariables = [];

    /** @var list<int> */
    private array $emptyObjects = [];

    private ?Insides $maker = null;

    /**
     * @param array<int, Node> $nodes
     * @param ?Handles $handles Makes the fakes, where there is a tape to answer for them.
     */
    public function __construct(private readonly array $nodes, private readonly ?Handles $handles = null)
    {
    }

    /**
     * @param array<mixed> $terms
     * @return array<mixed> The values under the same keys, with references in place.
     */
    public function build(array $terms): array
    {
        $values = $this->entries($terms);
        $containers = [];
        $this->fillVariables();
        while (($id = array_pop($this->emptyObjects)) !== null) {
            $node = $this->nodes[$id];
            if (Lazy::covers($node)) {
                $unknown = SetupFailure::unusable("the initializer of a lazy $node->label is unknown");
                Lazy::make($this->built[$id], $this->entries($node->state), $this->uncallable($unknown));
            }
            $this->fillProperties($this->built[$id], $node->properties);
            if (isset($node->state['items'])) {
                $containers[$id] = $this->entries($node->state);
                $this->fillVariables();
            }
        }
        // Containers come last, because a heap compares its entries and a storage may hash them.
        foreach (array_reverse($containers, true) as $id => $state) {
            Containers::fill($this->built[$id], $state);
        }
        return $values;
    }

    /**
     * @param array<mixed> $terms
     * @return array<mixed>
     */
    private function entries(array $terms): array
    {
        $values = $terms;
        foreach ($terms as $key => $term) {
            if (\is_array($term)) {
                $values[$key] = $term === [] ? $term : $this->entries($term);
            } elseif (!\is_object($term)) {
                continue;
            } elseif ($term instanceof Tag && $term->kind === Tag::SEE && isset($this->built[$term->name])) {
                $values[$key] = $this->built[$term->name];
            } elseif (($id = $this->referenceId($term)) !== null) {
                $values[$key] = &$this->variables[$id];
            } else {
                $values[$key] = $this->value($term);
            }
        }
        return $values;
    }

    private function referenceId(mixed $term): ?int
    {
        $id = Tag::target($term);
        if ($id === null || $this->node($id)->kind !== Node::REFERENCE) {
            return null;
        }
        if (!\array_key_exists($id, $this->variables)) {
            $this->variables[$id] = null;
            $this->emptyVariables[] = $id;
        }
        return $id;
    }

    private function node(int $id): Node
    {
        return $this->nodes[$id] ?? throw Unavailable::unusable("the observation does not define \"@id\": $id");
    }

    private function fillVariables(): void
    {
        while (($id = array_pop($this->emptyVariables)) !== null) {
            $this->variables[$id] = $this->value($this->nodes[$id]->state['value']);
        }
    }

    /** @param array<mixed> $terms */
    private function fillProperties(object $object, array $terms): void
    {
        $properties = Properties::of($object::class);
        $values = $this->entries($terms);
        $this->fillVariables(); // A typed property checks a reference's value as it is bound.
        foreach ($terms as $name => $term) {
            if (!$term instanceof Tag) {
                $properties->set($object, $name, $values[$name]);
            } elseif ($term->kind === Tag::UNSET) {
                $properties->unset($object, $name);
            } elseif ($term->kind === Tag::SEE && \array_key_exists($term->name, $this->variables)) {
                $properties->bind($object, $name, $values[$name]);
            } else {
                $properties->set($object, $name, $values[$name]);
            }
        }
    }

    private function value(mixed $term): mixed
    {
        return match (true) {
            \is_array($term) => $this->entries($term),
            $term instanceof ArrayWithState => $this->withState($term),
            !$term instanceof Tag => $term,
            $term->kind === Tag::SEE => $this->built[$term->name] ??= $this->allocate((int) $term->name),
            $term->kind === Tag::FLOAT => $term->toFloat(),
            $term->kind === Tag::ENUM => Classes::enumCase((string) $term->name),
            default => null,
        };
    }

    /** @return array<mixed> */
    private function withState(ArrayWithState $term): array
    {
        $array = $this->entries($term->entries);
        if ($term->nextIndex !== null && !\array_key_exists($term->nextIndex - 1, $array)) {
            $array[$term->nextIndex - 1] = null;
            unset($array[$term->nextIndex - 1]);
        }
        for ($step = 0; $step < $term->position; $step++) {
            next($array);
        }
        return $array;
    }

    private function allocate(int $id): mixed
    {
        $node = $this->node($id);
        if ($node->kind === Node::OBJECT && isset(self::$ordinary[$node->label])) {
            $this->emptyObjects[] = $id;
            return self::$ordinary[$node->label]->newInstanceWithoutConstructor();
        }
        if ($node->kind === Node::CLOSURE) {
            return $this->closure($node);
        }
        if ($node->kind === Node::OPAQUE) {
            if (isset($node->state['options'])) {
                return stream_context_create($this->value($node->state['options']));
            }
            if ($node->properties !== []) {
                $this->emptyObjects[] = $id;
            }
            return Insides::areIn($node)
                ? $this->withInsides($id, $node)
                : $this->handles?->fake($node) ?? $this->dummy($node->label);
        }
        $class = Classes::named($node->label);
        if ($class === \WeakReference::class) {
            return \WeakReference::create($this->value($node->state['target']) ?? new \stdClass());
        }
        $this->emptyObjects[] = $id;
        $type = new \ReflectionClass($class);
        return match (true) {
            Dates::covers($class) => Dates::make($class, $node->state),
            // Such as mysqli_sql_exception, which reflection refuses to make.
            $type->isInternal() && $type->isFinal() && Extension::isLoaded() => Engine\blank($class),
            default => (self::$ordinary[$node->label] = $type)->newInstanceWithoutConstructor(),
        };
    }

    private function withInsides(int $id, Node $node): mixed
    {
        $number = $node->state['handle'] ?? null;
        // Unlike an object's number, a stream's is never another's.
        $value = $number !== null && $node->label === 'resource' ? $this->handles?->values[$number] ?? null : null;
        $value ??= ($this->maker ??= new Insides())->make($node);
        if ($number !== null && $value !== null) {
            $this->handles?->bind($number, $value);
        }
        $value ??= $this->handles?->fake($node) ?? $this->dummy($node->label);
        $this->insides[$id] = Insides::read($value);
        return $value;
    }

    private function closure(Node $node): \Closure
    {
        try {
            return Closures::make($node->label, $this->entries($node->state), $this->entries($node->properties));
        } catch (Unavailable $unavailable) {
            return $this->uncallable($unavailable->failure);
        }
    }

    /** Takes the place of something that the call was given but never used. */
    private function dummy(string $type): mixed
    {
        if ($type === 'resource') {
            fclose($closed = fopen('php://memory', 'r'));
            return $closed;
        }
        if ($type === \Closure::class) {
            return $this->uncallable(SetupFailure::unusable('the source of a closure is unknown'));
        }
        if ($type === \Generator::class) {
            $fail = $this->uncallable(SetupFailure::unusable('a generator cannot be rebuilt'));
            return (static fn (): \Generator => yield $fail())();
        }
        if (Extension::isLoaded()) {
            return Engine\blank(Classes::named($type));
        }
        try {
            return (new \ReflectionClass(Classes::named($type)))->newInstanceWithoutConstructor();
        } catch (\ReflectionException) {
            throw Unavailable::unusable("an object of $type cannot be rebuilt without the asis extension");
        }
    }

    private function uncallable(SetupFailure $why): \Closure
    {
        $called = &$this->calledDummy;
        return static function () use (&$called, $why): never {
            $called ??= $why;
            throw new Unavailable($why);
        };
    }
}
