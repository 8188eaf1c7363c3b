<?php

declare(strict_types=1);

namespace Shop;

final class Cart
{
    /** @param list<int> $prices */
    public function __construct(private readonly array $prices, private readonly ?string $code = null)
    {
    }

    public function total(): int
    {
        $subtotal = array_sum($this->prices);
        return $subtotal - ($this->code === null ? 0 : Coupon::forCode($this->code)->discount($subtotal));
    }
}
