<?php

declare(strict_types=1);

namespace Asis\Tape;

/** The recorded fetches and seeks of each stream or result, and how far the code has come in them. */
final class Fetches
{
    /** @var array<int, list<Exchange>> By handle. */
    private array $all = [];

    /** @var array<int, int> How many of each handle's lie behind. */
    private array $done = [];

    /** @var array<int, int> For each handle, the position of the last exchange that moved it. */
    private array $cursors = [];

    public function add(Exchange $fetch): void
    {
        $this->all[$fetch->key->handle][] = $fetch;
    }

    public function cursor(int $handle): int
    {
        return $this->cursors[$handle] ?? -1;
    }

    public function next(int $handle): ?Exchange
    {
        return $this->all[$handle][$this->done[$handle] ?? 0] ?? null;
    }

    /** Notes that the code has made this call. */
    public function pass(Exchange $exchange): void
    {
        $moved = $exchange->made + ($exchange->kind === Exchange::FETCH ? [$exchange->key->handle => true] : []);
        foreach (array_keys($moved) as $handle) {
            $this->cursors[$handle] = $exchange->position;
            while (($next = $this->next($handle)) !== null && $next->position <= $exchange->position) {
                $this->done[$handle] = ($this->done[$handle] ?? 0) + 1;
            }
        }
    }

    /** A fetch or seek that came before the exchange, which depends on it, and has not been made. */
    public function skippedBefore(Exchange $exchange): ?Exchange
    {
        foreach ($exchange->followed as $handle) {
            if (($next = $this->next($handle)) !== null && $next->position < $exchange->position) {
                return $next;
            }
        }
        return null;
    }

    /** Whether the code has already made one that came after it. */
    public function isPast(Exchange $exchange): bool
    {
        return max([-1, ...array_map($this->cursor(...), $exchange->followed)]) > $exchange->position;
    }
}
