<?php

declare(strict_types=1);

namespace Asis\Values;

use Asis\Source\Classes;

/** Reads and writes one class's properties, past visibility, magic methods and hooks. */
final class Properties
{
    /** @var array<string, self> */
    private static array $known = [];

    /** @var array<string, \ReflectionProperty> By the name in fixtures. */
    private array $declared = [];

    /** @var array<string, ?string> Names in fixtures by mangled name; null where it is not behaviour. */
    private array $names = [];

    /** @var array<string, \ReflectionProperty> */
    private array $withDefaults;

    private readonly bool $hasMagicSetter;

    /** @param class-string $class */
    private function __construct(private readonly string $class)
    {
        $this->hasMagicSetter = method_exists($class, '__set');
        for ($owner = new \ReflectionClass($class); $owner; $owner = $owner->getParentClass()) {
            foreach ($owner->getProperties() as $property) {
                if ($property->class === $owner->name && !$property->isStatic()) {
                    $this->add($property, $class);
                }
            }
        }
    }

    /** @param class-string $class */
    public static function of(string $class): self
    {
        return self::$known[$class] ??= new self($class);
    }

    private function add(\ReflectionProperty $property, string $class): void
    {
        $name = $property->name;
        if (isset($this->declared[$name]) && !$property->isPrivate()) {
            return;
        }
        $mangled = match (true) {
            $property->isPrivate() => "\0$property->class\0$name",
            $property->isProtected() => "\0*\0$name",
            default => $name,
        };
        if (self::isIgnored($property, $class)) {
            $this->names[$mangled] = null;
            return;
        }
        if (isset($this->declared[$name])) {
            $name = Classes::labels($property->class)[0] . "::$name";
        }
        $this->declared[$name] = $property;
        $this->names[$mangled] = $name;
    }

    /**
     * Where an exception was made is not behaviour. A date's fields and a reflection's are in its state,
     * and a client's on the tape.
     */
    private static function isIgnored(\ReflectionProperty $property, string $class): bool
    {
        $isBuiltIn = $property->getDeclaringClass()->isInternal();
        if (is_a($class, \Throwable::class, true)) {
            return in_array($property->name, $isBuiltIn ? ['file', 'line', 'trace', 'string'] : ['file', 'line'], true);
        }
        return $isBuiltIn
            && (Dates::covers($class) || is_a($class, \SoapClient::class, true)
                || is_a($class, \Reflector::class, true));
    }

    /**
     * The properties that have a value, with references kept, and the names of the dynamic ones.
     *
     * @return array{array<mixed>, list<int|string>}
     */
    public function read(object $object): array
    {
        $mirrorsState = $object instanceof \DateInterval || $object instanceof \DatePeriod
            || $object instanceof \SplFixedArray;
        $mangled = $object instanceof \ArrayObject || $object instanceof \ArrayIterator
            ? Containers::members($object)
            : get_mangled_object_vars($object);
        $values = $dynamic = [];
        foreach ($mangled as $key => $value) {
            $name = $this->names[$key] ?? null;
            if ($name === null && !$mirrorsState && !\array_key_exists($key, $this->names)) {
                $dynamic[] = $name = $key;
            }
            if ($name === null) {
                continue;
            }
            if (\ReflectionReference::fromArrayElement($mangled, $key)) {
                $values[$name] = &$mangled[$key];
            } else {
                $values[$name] = $value;
            }
        }
        return [$values, $dynamic];
    }

    /** @return array<string, \ReflectionProperty> By their names in fixtures. */
    public function declared(): array
    {
        return $this->declared;
    }

    /** A property as `Cart::$items`, by the parent or trait that declares it. */
    public function declaration(int|string $name): string
    {
        $property = $this->declared[$name] ?? null;
        if ($property === null) {
            return "$this->class::\$$name";
        }
        $has = static fn (\ReflectionClass $trait): bool => $trait->hasProperty($property->name);
        $owner = $property->getDeclaringClass();
        while (($traits = array_filter($owner->getTraits(), $has)) !== []) {
            $owner = reset($traits);
        }
        return "$owner->name::\$$property->name";
    }

    /** @return array<string, mixed> As keys, those that a new object has. */
    public function withDefaults(): array
    {
        $has = static fn (\ReflectionProperty $property): bool => $property->hasDefaultValue();
        return $this->withDefaults ??= array_filter($this->declared, $has);
    }

    public function isAtDefault(int|string $name, mixed $term): bool
    {
        $property = $this->declared[$name] ?? null;
        return $property !== null && $property->hasDefaultValue() && $property->getDefaultValue() === $term;
    }

    /**
     * @param array<mixed> $terms
     * @return list<string> The names of those that a class of the program's declares with just that value.
     */
    public function atTheirDefaults(array $terms): array
    {
        $names = [];
        foreach (array_intersect_key($this->declared, $terms) as $name => $property) {
            try {
                $value = $property->hasDefaultValue() ? [$property->getDefaultValue()] : [];
            } catch (\Error) {
                continue; // It names a constant that only the call was given.
            }
            $term = static fn (mixed $it): mixed => match (true) {
                $it instanceof \UnitEnum => Tag::of(Tag::ENUM, $it::class . "::$it->name"),
                \is_float($it) => Tag::ofFloat($it),
                default => $it,
            };
            if (array_map($term, $value) === [$terms[$name]] && $property->getDeclaringClass()->isUserDefined()) {
                $names[] = $name;
            }
        }
        return $names;
    }

    public function set(object $object, int|string $name, mixed $value): void
    {
        $property = $this->declared[$name] ?? null;
        if ($property !== null) {
            PHP_VERSION_ID >= 80400 ? self::setRaw($property, $object, $value) : $property->setValue($object, $value);
        } elseif ($this->hasMagicSetter) {
            // The one way to add a dynamic property that __set does not see.
            (new \ArrayObject($object))->offsetSet($name, $value);
        } else {
            $object->$name = $value;
        }
    }

    private static function setRaw(\ReflectionProperty $property, object $object, mixed $value): void
    {
        $property->isLazy($object)
            ? $property->setRawValueWithoutLazyInitialization($object, $value)
            : $property->setRawValue($object, $value);
    }

    public function bind(object $object, int|string $name, mixed &$variable): void
    {
        $this->set($object, $name, $variable);
        $this->inScope($name, static function (string $name) use ($object, &$variable): void {
            $object->$name = &$variable;
        });
    }

    public function unset(object $object, int|string $name): void
    {
        $this->inScope($name, static function (string $name) use ($object): void {
            unset($object->$name);
        });
    }

    /** @param \Closure(string): void $access */
    private function inScope(int|string $name, \Closure $access): void
    {
        $property = $this->declared[$name] ?? null;
        $isUsers = $property?->getDeclaringClass()->isUserDefined();
        \Closure::bind($access, null, $isUsers ? $property->class : null)((string) ($property->name ?? $name));
    }
}
