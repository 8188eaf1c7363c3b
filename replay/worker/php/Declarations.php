<?php

declare(strict_types=1);

namespace Asis\Probe;

use Asis\Engine;
use Asis\Runtime\Fence;
use Asis\Source\Classes;

/** Tells `asis rename` how today's code declares some classes and functions. */
final class Declarations
{
    /**
     * Autoloading may end PHP, so it is tried in forks, each going on where the last one ended.
     *
     * @param array{names: list<string>, areClasses: bool} $job
     * @return string A JSON list, with null for each name that is not defined.
     */
    public static function describe(array $job, int $timeoutMs): string
    {
        $answers = [];
        while (($names = array_slice($job['names'], count($answers))) !== []) {
            [$ending, $reports] = Engine\isolate(static function () use ($names, $job): void {
                foreach ($names as $name) {
                    $answer = null;
                    Fence::load(static function () use ($name, $job, &$answer): void {
                        try {
                            $answer = $job['areClasses'] ? self::lineage($name) : self::signature($name);
                        } catch (\Throwable) {
                            return; // It is not defined, or cannot be loaded.
                        }
                    });
                    Engine\report(Worker::json($answer));
                }
            }, $timeoutMs);
            $own = $ending === 'returned' ? $reports : [...Worker::before($ending, $reports), 'null'];
            $answers = [...$answers, ...$own];
        }
        return '[' . implode(',', $answers) . ']';
    }

    /** @return list<string> Its traits and parents, and theirs, nearest first. */
    private static function lineage(string $name): array
    {
        $class = new \ReflectionClass(Classes::named($name));
        $sources = array_filter([...$class->getTraitNames(), get_parent_class($class->name)]);
        return array_merge(...array_map(static fn (string $it): array => [$it, ...self::lineage($it)], $sources));
    }

    /** @return array{parameters: list<string>, is_variadic: bool} */
    private static function signature(string $name): array
    {
        [$class, $member] = Classes::split($name);
        $function = $class === null
            ? new \ReflectionFunction($name)
            : Classes::member($class, $member) ?? throw new \ReflectionException("$name is not defined");
        $fixed = array_slice($function->getParameters(), 0, $function->isVariadic() ? -1 : null);
        return ['parameters' => array_column($fixed, 'name'), 'is_variadic' => $function->isVariadic()];
    }
}
