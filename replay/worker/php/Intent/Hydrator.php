<?php

declare(strict_types=1);

namespace Asis\Worker\Intent;

use Asis\Source\Classes;
use Asis\Values\Properties;

/** Turns plain written values into the objects that the code declares. Anything else stays as it is. */
final class Hydrator
{
    /** Names the class, where no declaration does. */
    private const CLASS_KEY = '@object';

    /**
     * @param array<mixed> $written A list, or values by parameter.
     * @return array<mixed> By position up to the first parameter that is left out, then by name.
     */
    public static function arguments(array $written, \ReflectionFunctionAbstract $function): array
    {
        $parameters = $function->getParameters();
        if (array_is_list($written)) {
            $rest = $function->isVariadic() ? end($parameters) : null;
            $at = static fn (mixed $value, int $position): mixed
                => self::value($value, ($parameters[$position] ?? $rest)?->getType());
            return array_map($at, $written, array_keys($written));
        }
        $written = self::respelled($written, array_column($parameters, 'name'), 'parameter');
        $arguments = [];
        foreach ($parameters as $position => $parameter) {
            $typed = static fn (mixed $value): mixed => self::value($value, $parameter->getType());
            if (!array_key_exists($name = $parameter->name, $written)) {
                $parameter->isOptional() or throw new Mistake("no value is given for the parameter `$name`");
            } elseif ($parameter->isVariadic()) {
                $arguments = [...$arguments, ...array_map($typed, (array) $written[$name])];
            } else {
                $arguments[count($arguments) === $position ? $position : $name] = $typed($written[$name]);
            }
        }
        return $arguments;
    }

    /**
     * Keys may have a `$` or another letter case.
     *
     * @param array<mixed> $written
     * @param list<string> $names
     * @return array<string, mixed>
     */
    private static function respelled(array $written, array $names, string $what): array
    {
        $byLowerCase = array_change_key_case(array_combine($names, $names));
        $values = [];
        foreach ($written as $key => $value) {
            $key = ltrim("$key", '$');
            $name = in_array($key, $names, true) ? $key : $byLowerCase[strtolower($key)] ?? null;
            if ($name === null || array_key_exists($name, $values)) {
                throw $name === null ? Mistake::unknown($what, $key, $names) : new Mistake("`$name` is given twice");
            }
            $values[$name] = $value;
        }
        return $values;
    }

    /** @return list<string> */
    public static function typeNames(?\ReflectionType $type): array
    {
        return $type === null ? ['mixed'] : explode('|', str_replace('?', 'null|', (string) $type));
    }

    private static function value(mixed $written, ?\ReflectionType $type): mixed
    {
        $names = self::typeNames($type);
        $classes = array_filter($names, static fn (string $it): bool => $it === 'object' || Classes::exists($it, true));
        $fits = array_intersect([get_debug_type($written), 'mixed', 'iterable'], $names) !== [];
        if (!$fits && $classes !== []) {
            return self::ofClass($written, reset($classes) === 'object' ? \stdClass::class : reset($classes));
        }
        return match (true) {
            !is_array($written) => $written,
            isset($written[self::CLASS_KEY]) => self::ofClass($written, \stdClass::class),
            default => array_map(static fn (mixed $item): mixed => self::value($item, null), $written),
        };
    }

    public static function ofClass(mixed $written, string $class): mixed
    {
        if (is_array($written) && is_string($written[self::CLASS_KEY] ?? null)) {
            $class = $written[self::CLASS_KEY];
            Classes::exists($class, true) or throw new Mistake("the class `$class` is not defined");
            unset($written[self::CLASS_KEY]);
        }
        return match (true) {
            is_scalar($written) && enum_exists($class) => self::enumCase($written, $class),
            is_string($written) && is_a($class, \DateTimeInterface::class, true)
                => new (class_exists($class) ? $class : \DateTimeImmutable::class)($written),
            !is_array($written) || !class_exists($class) => $written,
            $class === \stdClass::class => (object) self::value($written, null),
            default => self::object($written, new \ReflectionClass($class)),
        };
    }

    /** By its value or its name. */
    private static function enumCase(int|float|string|bool $written, string $enum): \UnitEnum
    {
        $cases = $enum::cases();
        foreach ($cases as $case) {
            if (($case->value ?? null) === $written) {
                return $case;
            }
        }
        $byName = array_column($cases, null, 'name');
        return $byName[key(self::respelled(["$written" => true], array_keys($byName), "case of $enum"))];
    }

    /**
     * Through the constructor if the keys are its parameters, and otherwise property by property.
     *
     * @param array<mixed> $written
     */
    private static function object(array $written, \ReflectionClass $class): object
    {
        $constructor = $class->getConstructor();
        try {
            $arguments = $constructor?->isPublic() ? self::arguments($written, $constructor) : null;
        } catch (Mistake) {
            $arguments = null;
        }
        if ($arguments !== null) {
            return $class->newInstanceArgs($arguments);
        }
        $declared = [];
        for ($owner = $class; $owner; $owner = $owner->getParentClass()) {
            $declared += array_column($owner->getProperties(), null, 'name');
        }
        $object = $class->newInstanceWithoutConstructor();
        foreach (self::respelled($written, array_keys($declared), "property of $class->name") as $name => $value) {
            Properties::of($class->name)->set($object, $name, self::value($value, $declared[$name]->getType()));
        }
        return $object;
    }
}
