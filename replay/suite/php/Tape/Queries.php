<?php

declare(strict_types=1);

namespace Asis\Tape;

use Asis\Fixtures\Observation;
use Asis\Sql\Step;

/**
 * Matches calls to databases once the code has left the tape's exact order and spelling. SQL is then compared
 * by its form, and a plain SELECT is found among those between the same two effects, once for each time that it
 * was recorded. Until then, this only notes where each statement stands.
 */
final class Queries
{
    /** The recorded call that is most like the last one which found no answer. */
    public ?Exchange $nearest = null;

    /** @var list<Exchange> */
    private array $exchanges = [];

    private ?Selects $selects = null;

    /** @var \WeakMap<object, int|Statement> For each live object, its key in Selects::$states or its own state. */
    private \WeakMap $statements;

    /** @var array<int, true> The positions of the questions that have been asked. */
    private array $asked = [];

    /** @var \WeakReference<object>|null The statement that was executed last. */
    private ?\WeakReference $latest = null;

    public function __construct(
        private readonly Observation $observation,
        private readonly Matcher $matcher,
        private readonly Effects $effects,
    ) {
        $this->statements = new \WeakMap();
    }

    /** Takes the tape's exchanges in order. */
    public function learn(Exchange $exchange): void
    {
        $this->exchanges[] = $exchange;
    }

    public function isLoose(): bool
    {
        return $this->selects !== null;
    }

    /** Whether take() answers with it, wherever the code has come on the tape. */
    public function isFree(Exchange $exchange): bool
    {
        return $this->selects?->isFree($exchange->position) ?? false;
    }

    /** Whether a fetch is in its exact place: after every effect that was recorded before it, and no later one. */
    public function isInPlace(Exchange $fetch, mixed $subject): bool
    {
        $last = $this->selects === null && is_object($subject) ? $this->statements[$subject] ?? null : null;
        return $last === null
            || ($last < $fetch->position && $fetch->position < ($this->effects->next()->position ?? PHP_INT_MAX));
    }

    /** For when the exact order has no answer. Returns whether it has given that order up just now. */
    public function loosen(?CallKey $key): bool
    {
        if ($this->selects !== null || ($key?->step ?? $this->effects->next()?->key->step) === null) {
            return false;
        }
        $nodes = array_column([$this->observation, ...$this->observation->steps ?? []], 'outcome');
        $handedOn = array_column(array_column(array_merge(...array_column($nodes, 'nodes')), 'state'), 'handle');
        $selects = $this->selects = new Selects($this->exchanges, $handedOn);
        $this->asked = array_fill_keys(array_column($this->effects->made(), 'position'), true);
        $this->effects->free(static fn (Exchange $it): bool => $selects->isFree($it->position));
        return true;
    }

    /** Notes that the code has made this call, and what that gave. */
    public function pass(Exchange $exchange, mixed $subject, mixed $given): void
    {
        if (is_object($subject) && $exchange->kind !== Exchange::READ && $this->selects === null) {
            $this->statements[$subject] = $exchange->position;
        }
        if (is_object($subject) && $exchange->key->step === Step::Execute) {
            $this->latest = \WeakReference::create($subject);
        }
        if (is_object($given) && $exchange->made !== []) {
            $this->statements[$given] = ~$exchange->position;
        }
    }

    /** Whether the calls on this object are for take() alone. */
    public function owns(mixed $subject): bool
    {
        return $this->statement($subject) !== null;
    }

    public function take(CallKey $key, mixed $subject): ?Exchange
    {
        $this->nearest = null;
        $statement = $this->statement($subject);
        if ($statement === null) {
            $isQuestion = $key->sql !== null || $key->step === Step::ExecuteNamed;
            return $isQuestion ? $this->ask($this->selects->form($key), $key, null) ?? $this->respelled($key) : null;
        }
        $found = match (true) {
            $statement->isClosed => null,
            $key->step === Step::Execute => $this->ask($statement->execution($key), $key, $statement),
            $key->step->adjusts()
                => $this->among($statement, $this->selects->adjustments[$statement->form] ?? [], $key),
            default => $this->withinRun($statement, $key),
        };
        $found === null || $statement->pass($found);
        return $found;
    }

    /** Whether mysqli would refuse a command, since another statement has rows to read that were read in time. */
    public function isOutOfSync(CallKey $key, mixed $subject): bool
    {
        $sends = $key->sql !== null || $key->step === Step::Execute;
        $latest = $sends && $this->latest?->get() !== $subject ? $this->statement($this->latest?->get()) : null;
        return $latest !== null && $latest->isUnbuffered && $this->due($latest) !== null;
    }

    private function statement(mixed $subject): ?Statement
    {
        $state = $this->selects !== null && is_object($subject) ? $this->statements[$subject] ?? null : null;
        if (!is_int($state)) {
            return $state;
        }
        $recorded = $this->selects->states[$state] ?? null;
        return $recorded && $this->selects->isFree($recorded->origin)
            ? $this->statements[$subject] = clone $recorded
            : null;
    }

    private function ask(string $question, CallKey $key, ?Statement $statement): ?Exchange
    {
        [$open, $questions] = [[], $this->selects->questions];
        foreach ($this->effects->freeOnes() as $index => $it) {
            $at = $it->position;
            $isPrepared = !isset($this->selects->prepares[$at]) || isset($this->asked[$this->selects->prepares[$at]]);
            if (!isset($questions[$at]) || isset($this->asked[$at]) || !$isPrepared) {
                continue;
            }
            if ($questions[$at] === $question && $this->agrees($it, $key)) {
                return $this->visit($index, $it);
            }
            $open[$index] = $it;
        }
        foreach ($open as $index => $it) {
            if ($this->matcher->fits($questions[$it->position], $question) && $this->agrees($it, $key)) {
                return $this->visit($index, $it);
            }
        }
        $likeness = fn (Exchange $it): int
            => strspn(($questions[$it->position] ?? $this->selects->form($it->key)) ^ $question, "\0");
        $this->nearest = self::best(array_filter([...$open, $statement ? null : $this->effects->next()]), $likeness);
        return null;
    }

    private function visit(int $index, Exchange $exchange): Exchange
    {
        $this->asked[$exchange->position] = true;
        $exchange->key->step->runsSql() && $this->effects->visit($index);
        return $exchange;
    }

    /** The next effect, if it sends the same SQL in another spelling. */
    private function respelled(CallKey $key): ?Exchange
    {
        $next = $this->effects->next();
        $isIt = $next?->key->sql !== null && $key->sql !== null
            && $this->matcher->fits($this->selects->form($next->key), $this->selects->form($key))
            && $this->agrees($next, $key);
        $isIt && $this->effects->advance();
        return $isIt ? $next : null;
    }

    /** For calls of the same form: whether the rest is the same too, the names of the columns included. */
    private function agrees(Exchange $recorded, CallKey $key): bool
    {
        if ($recorded->key->sql !== $key->sql && $recorded->key->sql !== null && $key->sql !== null) {
            $labels = [$this->selects->query($recorded->key)->labels(), $this->selects->query($key)->labels()];
            $respelled = array_flip(array_diff_assoc(...$labels));
            if ($respelled !== [] && array_intersect_key($respelled, $this->selects->texts($recorded)) !== []) {
                return false;
            }
        }
        return $this->matcher->otherInput($recorded, $key) === null;
    }

    /** The next call of the statement's run that is not a read. */
    private function due(Statement $statement): ?Exchange
    {
        $run = $this->selects->runs[$statement->run] ?? [];
        // A result may have many rows, so the search is by halves.
        for ([$low, $high] = [0, count($run)]; $low < $high;) {
            $middle = ($low + $high) >> 1;
            [$low, $high] = $run[$middle]->position > $statement->cursor ? [$low, $middle] : [$middle + 1, $high];
        }
        while (($run[$low]->kind ?? null) === Exchange::READ) {
            $low++;
        }
        return $run[$low] ?? null;
    }

    private function withinRun(Statement $statement, CallKey $key): ?Exchange
    {
        $due = $this->due($statement);
        $isAlike = $due !== null && $this->selects->states[$due->position]->outputs === $statement->outputs;
        if ($isAlike && $this->among($statement, [$due], $key) !== null) {
            $due->rewritesAll = $due->kind === Exchange::FETCH && $due->call->outcome->value;
            return $due;
        }
        [$later, $earlier] = [[], []];
        foreach ($this->selects->runs[$statement->run] ?? [] as $it) {
            if ($it->kind === Exchange::READ) {
                $it->position > $statement->cursor ? $later[] = $it : $earlier[] = $it;
            }
        }
        $found = $this->among($statement, [...$later, ...array_reverse($earlier)], $key);
        $this->nearest = $found === null ? $due ?? $this->nearest : null;
        return $found;
    }

    /** @param array<Exchange> $exchanges Calls on statements. */
    private function among(Statement $statement, array $exchanges, CallKey $key): ?Exchange
    {
        $text = $statement->bare($key);
        foreach ([...array_filter([$exchanges[$text] ?? null]), ...array_values($exchanges)] as $it) {
            if ($this->matcher->fits($statement->bare($it->key), $text) && $this->agrees($it, $key)) {
                return $it;
            }
        }
        $likeness = static fn (Exchange $it): int => strspn($statement->bare($it->key) ^ $text, "\0");
        $this->nearest = self::best($exchanges, $likeness);
        return null;
    }

    /**
     * @param array<Exchange> $exchanges
     * @param \Closure(Exchange): int $likeness
     */
    private static function best(array $exchanges, \Closure $likeness): ?Exchange
    {
        $scores = array_map($likeness, $exchanges);
        return $scores === [] ? null : $exchanges[array_search(max($scores), $scores, true)];
    }
}
