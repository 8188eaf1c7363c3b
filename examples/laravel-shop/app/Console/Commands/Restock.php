<?php

declare(strict_types=1);

namespace App\Console\Commands;

use App\Models\Article;
use Illuminate\Console\Command;

final class Restock extends Command
{
    private const BOX = 12;

    /** @var string */
    protected $signature = 'shop:restock {--below=5 : the stock under which a box is ordered}';

    /** @var string */
    protected $description = 'Orders a box of each article that is running out';

    public function handle(): int
    {
        $articles = Article::listed()->where('stock', '<', (int) $this->option('below'))->get();
        foreach ($articles as $article) {
            $article->increment('stock', self::BOX);
            $this->line("$article->name: now $article->stock");
        }
        $this->info(trans_choice('shop.restocked', $articles->count()));
        return self::SUCCESS;
    }
}
