<?php

declare(strict_types=1);

namespace App\Shop;

final class Euros
{
    public static function format(int $cents): string
    {
        return app()->isLocale('de')
            ? number_format($cents / 100, 2, ',', '.') . ' €'
            : '€' . number_format($cents / 100, 2);
    }
}
