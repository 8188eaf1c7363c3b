<?php

declare(strict_types=1);

namespace Asis\Tape;

/** The recorded effects, calls of doubles and callbacks, which must come in their order unless they are set free. */
final class Effects
{
    /** @var list<Exchange> */
    private array $all = [];

    /** @var array<int, true> The indexes of those that need not come, nor in order. */
    private array $free = [];

    /** The index of the next that must come. */
    private int $due = 0;

    /** The index after the last that had to come. Those from there up to the one that is due are free. */
    private int $floor = 0;

    private int $done = 0;

    public function __construct(private readonly Matcher $matcher, private readonly Fetches $fetches)
    {
    }

    public function add(Exchange $effect): void
    {
        $this->all[] = $effect;
    }

    public function count(): int
    {
        return count($this->all);
    }

    /** How many were recorded up to the last that has happened. It names the period that the code is in. */
    public function done(): int
    {
        return $this->done;
    }

    public function next(): ?Exchange
    {
        return $this->all[$this->due] ?? null;
    }

    /** Notes that the next one has happened. */
    public function advance(): void
    {
        $this->done = $this->floor = ++$this->due;
        $this->skipFree();
    }

    /** @return list<Exchange> Those that have happened, while none is free. */
    public function made(): array
    {
        return array_slice($this->all, 0, $this->due);
    }

    /** @param \Closure(Exchange): bool $isFree */
    public function free(\Closure $isFree): void
    {
        $this->free = array_fill_keys(array_keys(array_filter($this->all, $isFree)), true);
        while (isset($this->free[$this->floor - 1])) {
            $this->floor--;
        }
        $this->skipFree();
    }

    private function skipFree(): void
    {
        while (isset($this->free[$this->due])) {
            $this->due++;
        }
    }

    /** @return array<int, Exchange> By index, those that may come before the next one. */
    public function freeOnes(): array
    {
        return array_slice($this->all, $this->floor, $this->due - $this->floor, true);
    }

    /** Notes that one of those has happened. */
    public function visit(int $index): void
    {
        $this->done = $index + 1;
    }

    /**
     * The first and last period whose reads are as good as those of the present one.
     *
     * @param bool $isOfLastQuery Whether the read tells how the last query went.
     * @return array{int, int}
     */
    public function periods(bool $isOfLastQuery): array
    {
        if (!$isOfLastQuery) {
            return [$this->floor, $this->due];
        }
        [$first, $last] = [$this->done, $this->done];
        while ($first > $this->floor && !$this->all[$first - 1]->key->step->runsSql()) {
            $first--;
        }
        while ($last < $this->due && !$this->all[$last]->key->step->runsSql()) {
            $last++;
        }
        return [$first, $last];
    }

    /** The next one, which has then happened, if this call is it. */
    public function take(CallKey $key): ?Exchange
    {
        $next = $this->next();
        $isAlike = $next !== null && $next->kind !== Exchange::CALLBACK
            && strncmp($next->key->text, $key->text, strcspn($key->text, '(')) === 0
            && $this->matcher->fits($next->key->text, $key->text);
        if (!$isAlike || !$this->matcher->admits($next, $key) || $this->fetches->isPast($next)) {
            return null;
        }
        $this->advance();
        return $next;
    }
}
