<?php

require_once __DIR__ . '/Coupon.php';
require_once __DIR__ . '/Shipping.php';

class Cart
{
    public $country;
    public $express = false;
    private $items = array();
    private $coupon = null;

    public function __construct($country = 'SE')
    {
        $this->country = $country;
    }

    public function add(array $product, $quantity = 1)
    {
        if ($quantity < 1) {
            throw new InvalidArgumentException('Quantity must be at least 1');
        }
        $sku = $product['sku'];
        if (isset($this->items[$sku])) {
            $this->items[$sku]['quantity'] += $quantity;
        } else {
            $this->items[$sku] = $product + array('quantity' => $quantity);
        }

        return $this;
    }

    public function remove($sku)
    {
        $found = isset($this->items[$sku]);
        unset($this->items[$sku]);

        return $found;
    }

    public function applyCoupon(Coupon $coupon, $today)
    {
        $coupon->check($this->subtotal(), $today);
        $this->coupon = $coupon;
    }

    // Three for two on food; otherwise 10% off from ten pieces.
    public static function linePrice($price, $quantity, $category)
    {
        if ($category == 'food') {
            $quantity -= intdiv($quantity, 3);
        } elseif ($quantity >= 10) {
            $price *= 0.9;
        }

        return round($price * $quantity, 2);
    }

    public function lines()
    {
        $lines = array();
        foreach ($this->items as $item) {
            $item['total'] = self::linePrice($item['price'], $item['quantity'], $item['category']);
            $lines[] = $item;
        }

        return $lines;
    }

    public function count()
    {
        return array_sum(array_column($this->items, 'quantity'));
    }

    public function subtotal()
    {
        return round(array_sum(array_column($this->lines(), 'total')), 2);
    }

    public function weightKg()
    {
        $grams = 0;
        foreach ($this->items as $item) {
            $grams += $item['grams'] * $item['quantity'];
        }

        return $grams / 1000;
    }

    public function totals()
    {
        $subtotal = $this->subtotal();
        $discount = $this->coupon ? $this->coupon->discount($subtotal) : 0;

        return array(
            'subtotal' => $subtotal,
            'coupon' => $this->coupon ? $this->coupon->label() : null,
            'discount' => $discount,
            'shipping' => $shipping = $this->shipping($subtotal - $discount),
            'vat' => Vat::breakdown($this->lines(), $this->country),
            'total' => round($subtotal - $discount + $shipping, 2),
        );
    }

    private function shipping($payable)
    {
        if (!$this->items || ($this->coupon && $this->coupon->type == 'shipping')) {
            return 0;
        }

        return Shipping::fee($payable, $this->weightKg(), $this->country, $this->express);
    }
}
