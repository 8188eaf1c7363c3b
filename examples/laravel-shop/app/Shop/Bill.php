<?php

declare(strict_types=1);

namespace App\Shop;

/** Amounts are in cents. */
final class Bill
{
    public function __construct(
        public readonly int $goods,
        public readonly int $discount,
        public readonly int $postage,
    ) {
    }

    public function total(): int
    {
        return $this->goods - $this->discount + $this->postage;
    }
}
