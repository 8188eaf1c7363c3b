<?php

declare(strict_types=1);

namespace Shop;

final class Coupon
{
    public function __construct(private readonly int $value, private readonly int $minimum)
    {
    }

    public static function forCode(string $code): self
    {
        return match (strtoupper($code)) {
            'SAVE50' => new self(50, 250),
            default => throw new \InvalidArgumentException("There is no coupon $code"),
        };
    }

    public function discount(int $subtotal): int
    {
        return $subtotal > $this->minimum ? $this->value : 0;
    }
}
