<?php

declare(strict_types=1);

namespace Database\Seeders;

use Illuminate\Database\Seeder;
use Illuminate\Support\Facades\DB;
use Illuminate\Support\Facades\Hash;
use Illuminate\Support\Str;

final class DatabaseSeeder extends Seeder
{
    private const CUSTOMERS = ['Imke' => 'imke.varnhagen@letters.test', 'Tomas' => 't.okonkwo@parcels.test'];

    /** The price and stock of each. */
    private const ARTICLES = [
        'Fountain pen' => [3450, 8],
        'Blue ink' => [690, 30],
        'Notebook' => [1150, 22],
        'Blotter' => [240, 3],
        'Sealing wax' => [520, 0],
        'Envelopes' => [380, 50],
        'Typewriter' => [24900, 1],
    ];

    public function run(): void
    {
        foreach (self::CUSTOMERS as $name => $email) {
            $password = Hash::make(env('SEED_PASSWORD', 'password'));
            DB::table('customers')->insert(compact('name', 'email', 'password'));
        }
        foreach (self::ARTICLES as $name => [$cents, $stock]) {
            $listing = ['slug' => Str::slug($name), 'listed' => $name !== 'Typewriter'];
            DB::table('articles')->insert(compact('name', 'cents', 'stock') + $listing);
        }
        foreach ([1 => 45, 2 => 4] as $customer => $daysAgo) {
            $order = DB::table('orders')->insertGetId(
                ['customer_id' => $customer, 'total_cents' => 1540, 'created_at' => today()->subDays($daysAgo)],
            );
            DB::table('lines')->insert(['order_id' => $order, 'article_id' => 3, 'count' => 1, 'unit_cents' => 1150]);
        }
    }
}
