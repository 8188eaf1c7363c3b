<?php

class Money
{
    public static function format($amount, $currency = 'SEK')
    {
        if ($currency == 'EUR') {
            return '€' . number_format($amount, 2);
        }
        if ($amount == floor($amount)) {
            return number_format($amount, 0, ',', ' ') . ':-';
        }

        return number_format($amount, 2, ',', ' ') . ' kr';
    }

    // Reads prices as suppliers write them: "1 299,50 kr", "349:-", "89.90".
    public static function parse($text)
    {
        $text = str_replace(array(' ', 'kr', ':-', ','), array('', '', '', '.'), $text);
        if (!is_numeric($text)) {
            throw new InvalidArgumentException("Not a price: $text");
        }

        return (float) $text;
    }

    public static function instalments($amount, $parts)
    {
        $each = floor($amount / $parts);
        $plan = array_fill(0, $parts, $each);
        $plan[0] = round($amount - $each * ($parts - 1), 2);

        return $plan;
    }
}
