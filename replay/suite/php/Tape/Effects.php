<?php

declare(strict_types=1);

namespace Asis\Tape;

/** The recorded effects, calls of doubles and callbacks, which must come in their order. */
final class Effects
{
    /** @var list<Exchange> */
    private array $all = [];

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

    /** How many have happened. */
    public function done(): int
    {
        return $this->done;
    }

    public function next(): ?Exchange
    {
        return $this->all[$this->done] ?? null;
    }

    /** Notes that the next one has happened. */
    public function advance(): void
    {
        $this->done++;
    }

    /** The next one, which has then happened, if this call is it. */
    public function take(CallKey $key): ?Exchange
    {
        $next = $this->next();
        $isAlike = $next !== null && $next->kind !== Exchange::CALLBACK
            && strncmp($next->key->text, $key->text, strcspn($key->text, '(')) === 0
            && $this->matcher->fits($next->key->text, $key->text);
        return $isAlike && $this->matcher->admits($next, $key) && !$this->fetches->isPast($next)
            ? $this->all[$this->done++]
            : null;
    }
}
