<?php

declare(strict_types=1);

namespace App;

final class Fines
{
    private const CENTS_A_DAY = 25;
    private const MOST_CENTS = 1000;

    /** What is owed today, in cents, for a book with this due day. */
    public function owed(string $due): int
    {
        $daysLate = intdiv(time() - strtotime($due), 86400);
        return min(self::MOST_CENTS, max(0, $daysLate) * self::CENTS_A_DAY);
    }
}
