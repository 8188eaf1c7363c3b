<?php

declare(strict_types=1);

use App\Http\Controllers\BasketController;
use App\Http\Controllers\CatalogueController;
use App\Http\Controllers\OrderController;
use App\Http\Controllers\SessionController;
use Illuminate\Support\Facades\Route;

Route::get('/', [CatalogueController::class, 'index'])->name('home');
Route::get('/articles/{article:slug}', [CatalogueController::class, 'show'])->name('article');
Route::get('/stock.json', [CatalogueController::class, 'stock']);

Route::get('/login', [SessionController::class, 'create'])->name('login');
Route::post('/login', [SessionController::class, 'store']);
Route::post('/logout', [SessionController::class, 'destroy'])->name('logout');
Route::post('/language', [SessionController::class, 'language'])->name('language');

Route::get('/basket', [BasketController::class, 'show'])->name('basket');
Route::post('/basket', [BasketController::class, 'add']);
Route::delete('/basket/{article}', [BasketController::class, 'remove'])->name('basket.remove');

Route::middleware('auth')->group(function (): void {
    Route::get('/orders', [OrderController::class, 'index'])->name('orders');
    Route::post('/orders', [OrderController::class, 'store']);
    Route::get('/orders/{order}', [OrderController::class, 'show'])->name('order')->middleware('can:view,order');
    Route::post('/orders/{order}/return', [OrderController::class, 'takeBack'])->name('order.return');
});
