<?php

declare(strict_types=1);

namespace App\Http\Controllers;

use App\Models\Article;
use Illuminate\Contracts\View\View;
use Illuminate\Http\JsonResponse;
use Illuminate\Http\Request;
use Illuminate\Support\Facades\Cache;

final class CatalogueController
{
    public function index(Request $request): View
    {
        $articles = Article::listed()->orderBy('name');
        if ($request->filled('search')) {
            $articles->where('name', 'like', '%' . $request->input('search') . '%');
        }
        return view('catalogue', ['articles' => $articles->simplePaginate(config('shop.page_size'))]);
    }

    public function show(Article $article): View
    {
        abort_unless($article->listed, 404);
        return view('article', ['article' => $article]);
    }

    public function stock(): JsonResponse
    {
        $count = fn (): array => Article::listed()->pluck('stock', 'slug')->all();
        return response()->json(Cache::remember('stock', 600, $count));
    }
}
