<?php

// This file has no strict_types, so that the calls made from it coerce their arguments.

namespace Asis\Calls;

/** Makes calls as a caller without strict_types does. */
final class Coercing
{
    /** @param array<mixed> $arguments */
    public static function call(callable $callable, array $arguments): mixed
    {
        return $callable(...$arguments);
    }

    public static function assign(object $target, string $property, mixed $value): null
    {
        $target->$property = $value;
        return null;
    }

    /** @param array<mixed> $arguments */
    public static function construct(string $class, array $arguments): object
    {
        return new $class(...$arguments);
    }
}
