<?php

declare(strict_types=1);

namespace App\Http\Controllers;

use App\Jobs\SendReceipt;
use App\Models\Order;
use App\Shop\Basket;
use App\Shop\Till;
use Illuminate\Contracts\View\View;
use Illuminate\Http\RedirectResponse;
use Illuminate\Http\Request;
use Illuminate\Support\Facades\DB;
use Illuminate\Support\Facades\Gate;
use Illuminate\Support\Facades\Log;

final class OrderController
{
    public function index(Request $request): View
    {
        return view('orders', ['orders' => $request->user()->orders()->withCount('lines')->latest('id')->get()]);
    }

    public function show(Order $order): View
    {
        return view('order', ['order' => $order->load('lines.article')]);
    }

    public function store(Request $request, Basket $basket, Till $till): RedirectResponse
    {
        $lines = $basket->lines();
        if ($lines->isEmpty()) {
            return redirect()->route('basket')->withErrors(['basket' => __('shop.empty')]);
        }
        $bill = $till->bill($lines, $request->input('voucher'));
        $order = DB::transaction(function () use ($request, $lines, $bill): Order {
            $order = $request->user()->orders()->create(['total_cents' => $bill->total()]);
            foreach ($order->lines()->saveMany($lines) as $line) {
                $line->article->decrement('stock', $line->count);
            }
            return $order;
        });
        $basket->clear();
        SendReceipt::dispatch($order);
        Log::info('Order placed', ['order' => $order->id]);
        return redirect()->route('order', $order);
    }

    public function takeBack(Order $order): RedirectResponse
    {
        Gate::authorize('view', $order);
        abort_unless($order->isReturnable(), 409);
        $order->update(['returned_at' => now()]);
        return redirect()->route('orders')->with('notice', __('shop.returned'));
    }
}
