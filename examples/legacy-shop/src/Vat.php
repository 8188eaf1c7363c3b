<?php

class Vat
{
    const EU = array('SE', 'DK', 'FI', 'DE', 'NL', 'FR');

    public static function rate($category, $country = 'SE')
    {
        if (!in_array($country, self::EU)) {
            return 0;
        }
        switch ($category) {
            case 'books':
                return 6;
            case 'food':
                return 12;
            default:
                return 25;
        }
    }

    // Prices are stored with VAT included.
    public static function included($gross, $rate)
    {
        return round($gross - $gross / (1 + $rate / 100), 2);
    }

    public static function breakdown(array $lines, $country)
    {
        $byRate = array();
        foreach ($lines as $line) {
            $rate = self::rate($line['category'], $country);
            if (!isset($byRate[$rate])) {
                $byRate[$rate] = 0;
            }
            $byRate[$rate] = round($byRate[$rate] + self::included($line['total'], $rate), 2);
        }
        krsort($byRate);

        return $byRate;
    }
}
