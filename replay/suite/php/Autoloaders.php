<?php

declare(strict_types=1);

namespace Asis;

use Asis\Source\Classes;

/**
 * Decides whose autoloaders are asked first, the project's or the test runner's.
 *
 * The runner may bring its own copy of a library that the project holds too, and tests of that copy would be green
 * whatever became of the project's. But the project's autoloader may well fail on a class that it does not know.
 */
final class Autoloaders
{
    /** When it is first used, it looks for libraries that need not be installed. */
    private const EXCLUDE_LIST = 'PHPUnit\Util\ExcludeList';

    /** @var array<string, mixed> As keys, the classes that the runner has loaded. */
    private array $runnersClasses;

    private bool $isLoadingForRunner = false;
    private readonly \Closure $first;

    /** @param list<mixed> $runners */
    private function __construct(private readonly array $runners)
    {
        $this->runnersClasses = array_flip(get_declared_classes());
        $this->first = $this->askProject(...);
    }

    /** Calls `$load`, which loads the project. The last autoloader so far counts as the project's. */
    public static function arrange(\Closure $load): void
    {
        class_exists(Classes::class);
        $order = new self(array_slice(spl_autoload_functions(), 0, -1));
        spl_autoload_register($order->first, true, true);
        $load();
        spl_autoload_unregister($order->first);
        foreach (array_filter($order->runners, is_callable(...)) as $loader) {
            spl_autoload_unregister($loader);
            spl_autoload_register($loader);
        }
        spl_autoload_register($order->askRunner(...), true, true);
    }

    private function askProject(string $class): void
    {
        $this->askRunner($class);
        $isOwn = fn (mixed $loader): bool => !in_array($loader, [...$this->runners, $this->first], true);
        self::ask(array_filter(spl_autoload_functions(), $isOwn), $class);
    }

    private function askRunner(string $class): void
    {
        if (!$this->isForRunner($class)) {
            return;
        }
        [$outer, $this->isLoadingForRunner] = [$this->isLoadingForRunner, true];
        try {
            self::ask($this->runners, $class);
        } finally {
            $this->isLoadingForRunner = $outer;
        }
        $this->runnersClasses[$class] = true;
        if ($class === self::EXCLUDE_LIST && Classes::exists($class, false)) {
            $this->withoutProject(static fn (): array => (new $class())->getExcludedDirectories());
        }
    }

    /** Meanwhile the project's autoloaders are asked only for the namespaces that are locked. */
    private function withoutProject(\Closure $work): void
    {
        $all = array_filter(spl_autoload_functions(), is_callable(...));
        $own = array_filter($all, fn (mixed $loader): bool => !in_array($loader, $this->runners, true));
        $askIfLocked = static fn (string $class) => self::ask(self::isLocked($class) ? $own : [], $class);
        array_map(spl_autoload_unregister(...), $own);
        spl_autoload_register($askIfLocked, true, true);
        try {
            $work();
        } finally {
            array_map(spl_autoload_unregister(...), [$askIfLocked, ...$all]);
            array_map(spl_autoload_register(...), $all);
        }
    }

    private static function isLocked(string $class): bool
    {
        return is_dir(Boot::$fixtures . '/' . explode('\\', $class)[0]);
    }

    private function isForRunner(string $class): bool
    {
        $top = explode('\\', $class)[0];
        if ($top === __NAMESPACE__) {
            return true;
        }
        return !self::isLocked($class) && ($top === 'PHPUnit' || $this->isLoadingForRunner || $this->isAskedByRunner());
    }

    private function isAskedByRunner(): bool
    {
        foreach (debug_backtrace(DEBUG_BACKTRACE_IGNORE_ARGS, 7) as $frame) {
            $asker = $frame['class'] ?? null;
            $isBuiltin = $asker === null
                ? function_exists($frame['function']) && (new \ReflectionFunction($frame['function']))->isInternal()
                : class_exists($asker, false) && (new \ReflectionClass($asker))->isInternal();
            if ($asker !== self::class && !$isBuiltin) {
                return isset($this->runnersClasses[$asker ?? '']) && !str_starts_with($asker, __NAMESPACE__ . '\\');
            }
        }
        return false;
    }

    /** @param array<mixed> $loaders */
    private static function ask(array $loaders, string $class): void
    {
        foreach (array_filter($loaders, is_callable(...)) as $loader) {
            if (!Classes::exists($class, false)) {
                $loader($class);
            }
        }
    }
}
