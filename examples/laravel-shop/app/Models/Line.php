<?php

declare(strict_types=1);

namespace App\Models;

use Illuminate\Database\Eloquent\Model;
use Illuminate\Database\Eloquent\Relations\BelongsTo;

/** A line of an order, or of a basket while it is not saved. */
final class Line extends Model
{
    /** @var bool */
    public $timestamps = false;

    /** @var list<string> */
    protected $fillable = ['count', 'unit_cents'];

    public function article(): BelongsTo
    {
        return $this->belongsTo(Article::class);
    }

    public function cents(): int
    {
        return $this->count * $this->unit_cents;
    }
}
