<?php

declare(strict_types=1);

namespace Asis\Tape;

use Asis\Runtime\Builtin;

/** The recorded reads. One is found by its arguments, among those between the same two effects. */
final class Reads
{
    /** @var array<string, array<int, list<Exchange>>> By key and by period: the number of effects before them. */
    private array $all = [];

    /** @var array<string, array<int, int>> For each of those lists, how many of its answers lie behind. */
    private array $turns = [];

    public function __construct(private readonly Matcher $matcher, private readonly Fetches $fetches)
    {
    }

    public function add(Exchange $read, int $period): void
    {
        $this->all[$read->key->text][$period][] = $read;
    }

    /** @return list<string> */
    public function keys(): array
    {
        return array_keys($this->all);
    }

    public function first(string $key): ?Exchange
    {
        return current($this->all[$key] ?? [])[0] ?? null;
    }

    /** @return list<Exchange> */
    public function within(int $period): array
    {
        return array_merge(...array_column($this->all, $period));
    }

    /**
     * The period that answers best, where the code may have passed or skipped any of these.
     *
     * @param array{int, int} $periods The first and the last.
     */
    public function period(CallKey $key, int $present, array $periods): int
    {
        $isWithin = static fn (int $it): bool => $it >= $periods[0] && $it <= $periods[1];
        $all = array_filter($this->all[$this->matcher->among($this->all, $key)] ?? [], $isWithin, ARRAY_FILTER_USE_KEY);
        foreach ($all as $period => $answers) {
            // A stream is read at its position, and all else as of now.
            $isDue = $key->handle !== 0 && $key->step === null
                ? end($answers)->position > $this->fetches->cursor($key->handle)
                : $period >= $present;
            if ($isDue) {
                return $period;
            }
        }
        return array_key_last($all) ?? $present;
    }

    /** Repeats get the recorded answers in turn, and then the last one again. */
    public function take(CallKey $key, string $name, int $period, bool $mayRun): ?Exchange
    {
        $text = $this->matcher->among($this->all, $key);
        // No effect of the code's turns the clock, so a reading of it may move past one.
        // So may a harmless constructor.
        $isMovable = Clock::reads($name) || ($mayRun && Builtin::constructs($name));
        if (!isset($this->all[$text][$period]) && isset($this->all[$text]) && $isMovable) {
            $periods = array_keys($this->all[$text]);
            $period = current(array_filter($periods, static fn (int $it): bool => $it > $period)) ?: end($periods);
        }
        $answers = $this->all[$text][$period] ?? [];
        $isInTurn = $key->handle === 0 || Builtin::constructs($name);
        $first = &$this->turns[$text][$period];
        $first ??= 0;
        while (!$isInTurn && ($answers[$first]->position ?? PHP_INT_MAX) <= $this->fetches->cursor($key->handle)) {
            $first++;
        }
        for ($index = $first; $index < count($answers); $index++) {
            if ($this->matcher->admits($answers[$index], $key)) {
                // A handle's next answer may lie beyond a fetch, or be of another with the same number.
                $isNextDue = ($answers[$index + 1]->earlierMoves ?? null) === $answers[$index]->earlierMoves;
                $first += ($isInTurn || $isNextDue) && $index === $first ? 1 : 0;
                return $answers[$index];
            }
        }
        for ($index = min($first, count($answers)) - 1; $index >= 0; $index--) {
            if ($this->matcher->admits($answers[$index], $key)) {
                return $answers[$index];
            }
        }
        return null;
    }
}
