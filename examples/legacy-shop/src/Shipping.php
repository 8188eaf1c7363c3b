<?php

require_once __DIR__ . '/functions.php';
require_once __DIR__ . '/Vat.php';

class Shipping
{
    const BASE_FEE = 49.9;
    const FREE_FROM = 500;
    const MAX_KG = 30;

    public static function zone($country)
    {
        if ($country == 'SE') {
            return 'home';
        }
        if (in_array($country, array('DK', 'FI', 'NO'))) {
            return 'nordic';
        }

        return in_array($country, Vat::EU) ? 'eu' : 'world';
    }

    public static function fee($subtotal, $weightKg, $country = 'SE', $express = false)
    {
        if ($weightKg > self::MAX_KG) {
            throw new RangeException('Too heavy to post: ' . $weightKg . ' kg');
        }
        $zone = self::zone($country);
        if ($zone == 'home' && $subtotal >= self::FREE_FROM && !$express) {
            return 0;
        }
        $fee = self::BASE_FEE;
        if ($weightKg > 2) {
            $fee += ceil($weightKg - 2) * 12;
        }
        if ($zone == 'nordic') {
            $fee += 60;
        } elseif ($zone == 'eu') {
            $fee += 110;
        } elseif ($zone == 'world') {
            $fee = $fee * 2 + 190;
        }

        return round($express ? $fee * 1.5 : $fee, 2);
    }

    public static function leftToFree($subtotal)
    {
        return $subtotal > self::FREE_FROM ? null : round(self::FREE_FROM - $subtotal, 2);
    }

    public static function deliveryDate($orderedOn, $country, $express = false)
    {
        $days = array('home' => 2, 'nordic' => 4, 'eu' => 6, 'world' => 12);
        $days = $days[self::zone($country)];

        return add_working_days($orderedOn, $express ? $days / 2 : $days);
    }
}
