<?php

require_once __DIR__ . '/Money.php';

class CouponException extends Exception
{
}

class Coupon
{
    public $code;
    public $type;
    public $value;
    public $minimum;
    public $expires;

    public function __construct($code, $type, $value, $minimum = 0, $expires = null)
    {
        $this->code = self::normalise($code);
        $this->type = $type;
        $this->value = $value;
        $this->minimum = $minimum;
        $this->expires = $expires;
    }

    public static function normalise($code)
    {
        return strtoupper(str_replace(array(' ', '-'), '', $code));
    }

    public function check($subtotal, $today)
    {
        if ($this->expires && $today >= $this->expires) {
            throw new CouponException("The code {$this->code} has expired", 1);
        }
        if ($subtotal < $this->minimum) {
            throw new CouponException('Shop for ' . Money::format($this->minimum) . ' to use this code', 2);
        }
    }

    public function discount($subtotal)
    {
        if ($this->type == 'percent') {
            return round($subtotal * $this->value / 100, 2);
        }
        if ($this->type == 'fixed') {
            return min($this->value, $subtotal);
        }

        return 0;
    }

    public function label()
    {
        if ($this->type == 'shipping') {
            return $this->code . ' (free shipping)';
        }
        $size = $this->type == 'percent' ? $this->value . '%' : Money::format($this->value);

        return "{$this->code} ($size off)";
    }
}
