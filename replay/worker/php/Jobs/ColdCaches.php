<?php

declare(strict_types=1);

namespace Asis\Worker\Jobs;

use Asis\Runtime\Overlay;

/** Keeps a worker's caches empty between trials, so that no call holds only because another has made one. */
final class ColdCaches
{
    /** What Overlay::changes() was when they were last emptied. */
    private static ?int $emptiedAt = null;

    public static function areEmpty(): bool
    {
        return self::$emptiedAt === Overlay::changes();
    }

    public static function empty(): void
    {
        if (!self::areEmpty()) {
            Overlay::startCold();
            self::$emptiedAt = Overlay::changes();
        }
    }
}
