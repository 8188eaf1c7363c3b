<?php

declare(strict_types=1);

namespace Asis\Runtime;

use Asis\Engine;

/**
 * Keeps replayed code from reaching files, databases, processes and the network.
 *
 * The fence is part of the asis extension. Without it, files are only made read-only.
 */
final class Fence
{
    /** A destructor can always leave another object behind. */
    private const MOST_ATTEMPTS = 1000;

    private static bool $isGuarding = false;

    /**
     * Runs the code under test. Returns its exit status if it exited or was stopped.
     *
     * @param bool $ownsProcess Whether it may do what outlasts a call, as a request may.
     */
    public static function call(\Closure $code, bool $ownsProcess = false): ?int
    {
        return self::run($code, false, $ownsProcess);
    }

    /** The same for code that loads other code, and so may read files, the clock and the like. */
    public static function load(\Closure $code): ?int
    {
        return self::run($code, true);
    }

    /** The same for cleaning up, which starts over each time that a destructor or callback cuts it short. */
    public static function cleanUp(\Closure $code): void
    {
        for ($attempt = 0; $attempt < self::MOST_ATTEMPTS; $attempt++) {
            try {
                if (self::load($code) === null) {
                    return;
                }
            } catch (\Throwable) {
                continue;
            }
        }
    }

    private static function run(\Closure $code, bool $isLoading, bool $ownsProcess = false): ?int
    {
        if (Extension::isLoaded()) {
            return Engine\run($code, $isLoading, $ownsProcess);
        }
        ReadOnlyFiles::enable();
        try {
            $code();
        } finally {
            ReadOnlyFiles::disable();
        }
        return null;
    }

    /** Takes what the test's own methods call directly for the code under test; null ends that. */
    public static function guard(?object $test): void
    {
        if (Extension::isLoaded()) {
            Engine\guard($test);
        } elseif (self::$isGuarding !== ($test !== null)) {
            self::$isGuarding = $test !== null;
            self::$isGuarding ? ReadOnlyFiles::enable() : ReadOnlyFiles::disable();
        }
    }

    /** libxml opens external entities by itself, unless it is given a function that the fence sees. */
    public static function coverXmlEntities(): void
    {
        if (Extension::isLoaded() && function_exists('libxml_set_external_entity_loader')) {
            $open = static fn (?string $public, ?string $system): mixed => @fopen((string) $system, 'r') ?: null;
            libxml_set_external_entity_loader($open);
        }
    }

    /** Runs the destructors of the objects that only cycles still hold. */
    public static function collectGarbage(): void
    {
        Extension::isLoaded() ? Engine\collect() : gc_collect_cycles();
    }

    /** Covers the shutdown functions and last destructors, as the extension does by itself. */
    public static function atShutdown(): void
    {
        if (!Extension::isLoaded()) {
            ReadOnlyFiles::$pretends = true;
            ReadOnlyFiles::enable();
        }
    }

    /** The outside call that ended one of the files which Composer's autoloader runs before any bootstrap. */
    public static function stoppedEarly(): ?string
    {
        return Extension::isLoaded() ? Engine\stopped_early() : null;
    }

    /** The first outside call that was stopped since this was last asked, such as "unlink (files)". */
    public static function stopped(): ?string
    {
        if (Extension::isLoaded()) {
            return Engine\stopped();
        }
        [$stopped, ReadOnlyFiles::$stopped] = [ReadOnlyFiles::$stopped, null];
        return $stopped;
    }
}
