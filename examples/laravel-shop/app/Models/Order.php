<?php

declare(strict_types=1);

namespace App\Models;

use Illuminate\Database\Eloquent\Model;
use Illuminate\Database\Eloquent\Relations\BelongsTo;
use Illuminate\Database\Eloquent\Relations\HasMany;

final class Order extends Model
{
    /** @var list<string> */
    protected $fillable = ['total_cents', 'returned_at'];

    /** @var array<string, string> */
    protected $casts = ['returned_at' => 'datetime'];

    public function customer(): BelongsTo
    {
        return $this->belongsTo(Customer::class);
    }

    public function lines(): HasMany
    {
        return $this->hasMany(Line::class);
    }

    public function getNumberAttribute(): string
    {
        return sprintf('Q-%05d', $this->id);
    }

    public function isReturnable(): bool
    {
        return $this->returned_at === null && $this->created_at->addDays(config('shop.return_days'))->isFuture();
    }
}
