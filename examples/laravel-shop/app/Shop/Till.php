<?php

declare(strict_types=1);

namespace App\Shop;

use App\Models\Line;
use Illuminate\Support\Collection;

final class Till
{
    /** @param array<string, int> $vouchers the percent that each takes off */
    public function __construct(
        private readonly int $postage,
        private readonly int $freePostageFrom,
        private readonly array $vouchers,
    ) {
    }

    /** @param Collection<int, Line> $lines */
    public function bill(Collection $lines, ?string $voucher = null): Bill
    {
        $goods = $lines->sum(fn (Line $line): int => $line->cents());
        $discount = intdiv($goods * ($this->vouchers[strtoupper($voucher ?? '')] ?? 0), 100);
        $isFree = $goods === 0 || $goods - $discount >= $this->freePostageFrom;
        return new Bill($goods, $discount, $isFree ? 0 : $this->postage);
    }
}
