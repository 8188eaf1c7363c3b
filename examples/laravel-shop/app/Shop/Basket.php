<?php

declare(strict_types=1);

namespace App\Shop;

use App\Models\Article;
use App\Models\Line;
use Illuminate\Contracts\Session\Session;
use Illuminate\Support\Collection;

/** What a visitor means to buy, kept in the session. */
final class Basket
{
    public function __construct(private readonly Session $session)
    {
    }

    /** Returns whether there is enough in stock. */
    public function add(Article $article, int $count): bool
    {
        $count += $this->session->get("basket.$article->id", 0);
        if ($count > $article->stock) {
            return false;
        }
        $this->session->put("basket.$article->id", $count);
        return true;
    }

    public function remove(Article $article): void
    {
        $this->session->forget("basket.$article->id");
    }

    public function clear(): void
    {
        $this->session->forget('basket');
    }

    /** @return Collection<int, Line> */
    public function lines(): Collection
    {
        $counts = $this->session->get('basket', []);
        return Article::findMany(array_keys($counts))->toBase()->map(function (Article $article) use ($counts): Line {
            $line = new Line(['count' => $counts[$article->id], 'unit_cents' => $article->cents]);
            return $line->article()->associate($article);
        });
    }
}
