<?php

declare(strict_types=1);

namespace Asis;

/**
 * Keeps replayed code from reaching files, databases, processes and the network.
 *
 * The fence is part of the asis extension, which `asis exec` loads. Without it, code runs as it is.
 */
final class Fence
{
    public static function isUp(): bool
    {
        return function_exists('Asis\Engine\run');
    }

    /** Runs the code under test. Returns its exit status if it exited or was stopped. */
    public static function call(\Closure $code): ?int
    {
        return self::run($code, false);
    }

    /** The same for code that loads other code, and so may read files, the clock and the like. */
    public static function load(\Closure $code): ?int
    {
        return self::run($code, true);
    }

    private static function run(\Closure $code, bool $isLoading): ?int
    {
        if (self::isUp()) {
            return Engine\run($code, $isLoading);
        }
        $code();
        return null;
    }

    /** Fences what the test's own methods call directly; null ends that. */
    public static function guard(?object $test): void
    {
        if (self::isUp()) {
            Engine\guard($test);
        }
    }

    /** libxml opens external entities by itself, unless it is given a function that the fence sees. */
    public static function coverXmlEntities(): void
    {
        if (self::isUp() && function_exists('libxml_set_external_entity_loader')) {
            $open = static fn (?string $public, ?string $system): mixed => @fopen((string) $system, 'r') ?: null;
            libxml_set_external_entity_loader($open);
        }
    }

    /** Runs the destructors of the objects that only cycles still hold. */
    public static function collectGarbage(): void
    {
        self::isUp() ? Engine\collect() : gc_collect_cycles();
    }

    /** Fences the rest of the process. */
    public static function seal(): void
    {
        if (self::isUp()) {
            Engine\seal();
        }
    }

    /** The first outside call that was stopped since this was last asked, such as "unlink (files)". */
    public static function stopped(): ?string
    {
        return self::isUp() ? Engine\stopped() : null;
    }
}
