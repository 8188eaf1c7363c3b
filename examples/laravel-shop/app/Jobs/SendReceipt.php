<?php

declare(strict_types=1);

namespace App\Jobs;

use App\Models\Order;
use Illuminate\Bus\Queueable;
use Illuminate\Contracts\Queue\ShouldQueue;
use Illuminate\Foundation\Bus\Dispatchable;
use Illuminate\Queue\SerializesModels;
use Illuminate\Support\Facades\DB;

/** Credits an order's loyalty points, and puts its receipt into the outbox. */
final class SendReceipt implements ShouldQueue
{
    use Dispatchable;
    use Queueable;
    use SerializesModels;

    private const CENTS_A_POINT = 200;

    public function __construct(public Order $order)
    {
    }

    public function handle(): void
    {
        $customer = $this->order->customer;
        $customer->increment('points', intdiv($this->order->total_cents, self::CENTS_A_POINT));
        $code = substr(hash_hmac('sha256', $this->order->number, config('shop.receipt_secret')), 0, 8);
        DB::table('outbox')->insert([
            'recipient' => $customer->email,
            'body' => view('receipt', ['order' => $this->order, 'code' => $code])->render(),
        ]);
    }
}
