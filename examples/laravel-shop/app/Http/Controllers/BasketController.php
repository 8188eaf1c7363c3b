<?php

declare(strict_types=1);

namespace App\Http\Controllers;

use App\Http\Requests\AddToBasket;
use App\Models\Article;
use App\Shop\Basket;
use App\Shop\Till;
use Illuminate\Contracts\View\View;
use Illuminate\Http\RedirectResponse;

final class BasketController
{
    public function __construct(private readonly Basket $basket)
    {
    }

    public function show(Till $till): View
    {
        $lines = $this->basket->lines();
        return view('basket', ['lines' => $lines, 'bill' => $till->bill($lines)]);
    }

    public function add(AddToBasket $request): RedirectResponse
    {
        $article = Article::findOrFail($request->input('article'));
        if (!$this->basket->add($article, (int) $request->input('count'))) {
            return back()->withErrors(['count' => __('shop.too_few', ['stock' => $article->stock])]);
        }
        return redirect()->route('basket')->with('notice', __('shop.added', ['name' => $article->name]));
    }

    public function remove(Article $article): RedirectResponse
    {
        $this->basket->remove($article);
        return redirect()->route('basket');
    }
}
