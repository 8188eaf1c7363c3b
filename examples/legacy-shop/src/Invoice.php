<?php

require_once __DIR__ . '/functions.php';
require_once __DIR__ . '/Money.php';

class Invoice
{
    private $orderId;
    private $customer;
    private $lines;
    private $totals;
    private $due;

    public function __construct($orderId, array $customer, array $lines, array $totals, $due)
    {
        $this->orderId = $orderId;
        $this->customer = $customer;
        $this->lines = $lines;
        $this->totals = $totals;
        $this->due = $due;
    }

    // The bank's format: the number, a length digit and a check digit.
    public static function reference($orderId)
    {
        $digits = (string) (10000 + $orderId);
        $digits .= (strlen($digits) + 2) % 10;

        return $digits . luhn_digit($digits);
    }

    // A reminder fee after five days' grace, then 10% yearly interest after thirty.
    public function lateFee($today)
    {
        $days = (int) date_diff(date_create($this->due), date_create($today))->format('%r%a');
        if ($days <= 5) {
            return 0;
        }
        $fee = 60;
        if ($days > 30) {
            $fee += $this->totals['total'] * 0.10 * $days / 360;
        }

        return round($fee, 2);
    }

    public function render()
    {
        echo '<h1>Invoice ' . self::reference($this->orderId) . "</h1>\n";
        echo '<p>' . h($this->customer['name']) . ', ' . $this->customer['postcode'] . "</p>\n<table>\n";
        foreach ($this->lines as $line) {
            $this->row($line['quantity'] . ' x ' . $line['name'], $line['total']);
        }
        if ($this->totals['discount'] > 0) {
            $this->row($this->totals['coupon'], -$this->totals['discount']);
        }
        if ($this->totals['shipping']) {
            $this->row('Shipping', $this->totals['shipping']);
        }
        $this->row('To pay', $this->totals['total']);
        foreach (array_filter($this->totals['vat']) as $rate => $amount) {
            $this->row("of which VAT $rate%", $amount);
        }
        echo "</table>\n<p>Due {$this->due}.</p>\n";
        if ($this->totals['total'] >= 1500) {
            $plan = array_map('Money::format', Money::instalments($this->totals['total'], 3));
            echo '<p>Or in three parts: ' . implode(' + ', $plan) . "</p>\n";
        }
    }

    private function row($label, $amount)
    {
        echo '<tr><td>' . h($label) . '</td><td>' . Money::format($amount) . "</td></tr>\n";
    }
}
