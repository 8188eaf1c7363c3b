<?php

declare(strict_types=1);

namespace App\Models;

use Illuminate\Database\Eloquent\Builder;
use Illuminate\Database\Eloquent\Model;

final class Article extends Model
{
    /** @var bool */
    public $timestamps = false;

    /** @var array<string, string> */
    protected $casts = ['listed' => 'boolean'];

    public function scopeListed(Builder $query): void
    {
        $query->where('listed', true);
    }

    public function isScarce(): bool
    {
        return $this->stock < 5;
    }
}
