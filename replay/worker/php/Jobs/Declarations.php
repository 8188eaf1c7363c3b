<?php

declare(strict_types=1);

namespace Asis\Worker\Jobs;

use Asis\Runtime\Fence;
use Asis\Source\Classes;
use Asis\Worker\Protocol\Fork;

/** Tells how today's code declares some classes and functions. Autoloading may end PHP, so it is tried in forks. */
final class Declarations
{
    /**
     * A fork ends at what came in another class's file, since a test may need it first.
     *
     * @param list<string> $functions
     * @return list<string>
     */
    public static function undefined(array $functions): array
    {
        $areDefined = Fork::each($functions, static function (array $rest): void {
            $owners = array_map(static fn (string $it): string => Classes::split($it)[0] ?? "$it()", $rest);
            $isLoaded = static fn (string $it): bool
                => str_ends_with($it, '()') ? function_exists(substr($it, 0, -2)) : Classes::exists($it, false);
            $settled = array_flip(array_filter($owners, $isLoaded));
            foreach ($owners as $index => $owner) {
                if (!isset($settled[$owner]) && $isLoaded($owner)) {
                    return;
                }
                $settled[$owner] = $index;
                [$class] = Classes::split($rest[$index]);
                Fork::report($class === null ? $isLoaded($owner) : self::fenced(Classes::named(...), $class) !== null);
            }
        }, false);
        return array_values(array_diff_key($functions, array_filter($areDefined)));
    }

    /**
     * @param list<string> $names
     * @return list<list<string>|null>
     */
    public static function lineages(array $names): array
    {
        return self::describe($names, self::lineage(...));
    }

    /**
     * @param list<string> $names
     * @return list<array{parameters: list<string>, isVariadic: bool}|null>
     */
    public static function signatures(array $names): array
    {
        return self::describe($names, self::signature(...));
    }

    /**
     * @param list<string> $names
     * @return list<mixed>
     */
    private static function describe(array $names, \Closure $describe): array
    {
        return Fork::each($names, static function (array $rest) use ($describe): void {
            foreach ($rest as $name) {
                Fork::report(self::fenced($describe, $name));
            }
        }, null);
    }

    /** Null if the name is not defined, or cannot be loaded. */
    private static function fenced(\Closure $describe, string $name): mixed
    {
        $answer = null;
        try {
            Fence::load(static function () use ($describe, $name, &$answer): void {
                $answer = $describe($name);
            });
        } catch (\Throwable) {
            return null;
        }
        return $answer;
    }

    /** @return list<string> Its traits and parents, and theirs, nearest first. */
    private static function lineage(string $name): array
    {
        $class = new \ReflectionClass(Classes::named($name));
        $sources = array_filter([...$class->getTraitNames(), get_parent_class($class->name)]);
        return array_merge(...array_map(static fn (string $it): array => [$it, ...self::lineage($it)], $sources));
    }

    /** @return array{parameters: list<string>, isVariadic: bool} */
    private static function signature(string $name): array
    {
        [$class, $member] = Classes::split($name);
        $function = $class === null
            ? new \ReflectionFunction($name)
            : Classes::member($class, $member) ?? throw new \ReflectionException("$name is not defined");
        $fixed = array_slice($function->getParameters(), 0, $function->isVariadic() ? -1 : null);
        return ['parameters' => array_column($fixed, 'name'), 'isVariadic' => $function->isVariadic()];
    }
}
