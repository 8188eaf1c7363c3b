<?php

declare(strict_types=1);

namespace Asis\Source;

/** The closures, functions and classes that a driver handed to the project. A story carries their source. */
final class Carried
{
    public static function run(string $code, string $preamble = ''): mixed
    {
        // Closures take the class of the code that compiles them, so this one has none.
        return \Closure::bind(static fn (): mixed => eval(func_get_arg(0)), null, null)("$preamble $code");
    }

    /** Whether code with this file name came from here. */
    public static function holds(string $file): bool
    {
        return str_contains($file, basename(__FILE__) . '(');
    }

    public static function declare(string $name, string $source): void
    {
        $before = get_declared_classes();
        if (str_starts_with($name, Outline::ANONYMOUS)) {
            self::run($source);
            $isNew = static fn (string $class): bool => str_contains($class, "\0") && self::holds($class);
            Classes::label(current(array_filter(array_diff(get_declared_classes(), $before), $isNew)), $name);
        } elseif (!function_exists($name) && !Classes::exists($name, false)) {
            self::run($source);
        }
    }
}
