<?php

declare(strict_types=1);

namespace App\Lending;

use App\Entity\Loan;

/** Amounts are in cents. */
final class Fines
{
    public function __construct(private readonly int $aDay, private readonly int $most)
    {
    }

    public function owedFor(Loan $loan): int
    {
        $daysLate = intdiv(time() - $loan->getDue()->getTimestamp(), 86400);
        return min($this->most, max(0, $daysLate) * $this->aDay);
    }
}
