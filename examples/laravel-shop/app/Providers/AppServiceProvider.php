<?php

declare(strict_types=1);

namespace App\Providers;

use App\Shop\Till;
use Illuminate\Support\Facades\Blade;
use Illuminate\Support\ServiceProvider;

final class AppServiceProvider extends ServiceProvider
{
    public function register(): void
    {
        $this->app->singleton(Till::class, fn (): Till => new Till(
            config('shop.postage_cents'),
            config('shop.free_postage_from'),
            config('shop.vouchers'),
        ));
    }

    public function boot(): void
    {
        Blade::directive('euros', fn (string $cents): string => "<?= e(\\App\\Shop\\Euros::format($cents)) ?>");
    }
}
