<?php

declare(strict_types=1);

namespace Asis\Tape;

use Asis\Fixtures\Observation;
use Asis\Fixtures\OwnSecrets;
use Asis\Fixtures\Text;

/**
 * Matches the code's calls to the outside with the recorded ones. Effects and the calls of doubles
 * must come in order, and fetches in order for each handle. A read is found by its arguments,
 * among those since the last effect.
 */
final class Tape
{
    /** The extension's code for a hash, which is computed if the tape does not hold it. */
    private const HASH = 4;

    /** @var list<Exchange> */
    private array $effects = [];

    /** How many effects have happened. */
    private int $done = 0;

    /** @var array<string, array<int, list<Exchange>>> Reads by question and by the effects before them. */
    private array $reads = [];

    /** @var array<string, Exchange> */
    private array $hashes = [];

    /** @var array<int, array<int, Exchange>> Fetches by handle and position. */
    private array $fetches = [];

    /** @var array<int, int> For each handle, the position of the last exchange that moved it. */
    private array $cursors = [];

    /** @var list<string> */
    private array $departures = [];

    /** @var list<string> As questions spell them. */
    private readonly array $standIns;

    /** @var array<int|string, string> See OwnSecrets. */
    private readonly array $pinned;

    /** @var array<string, string> For a question that holds real secrets, the recorded one. */
    private array $pairs = [];

    private readonly Callbacks $callbacks;
    private readonly Clock $clock;
    private readonly Sinks $sinks;

    public function __construct(
        Observation $observation,
        private readonly Handles $handles,
        private readonly Environment $environment,
    ) {
        [$this->callbacks, $this->clock, $this->sinks] = [new Callbacks(), new Clock(), new Sinks()];
        $this->standIns = array_map(static fn (string $it): string => addcslashes($it, '"\\'), $observation->standIns);
        $this->pinned = $observation->pinned;
        $known = array_fill_keys(array_keys($observation->handles), true);
        foreach ($observation->tape as $position => $json) {
            $exchange = new Exchange($json, $position, $known);
            $known += $exchange->made;
            $question = $exchange->question;
            $this->clock->learn($exchange);
            $environment->learn($exchange);
            match ($this->sinks->drops($exchange) ? null : $exchange->kind) {
                null => null,
                Exchange::READ => $this->reads[$question->text][count($this->effects)][] = $exchange,
                Exchange::FETCH => $this->fetches[$question->handle][$position] = $exchange,
                Exchange::HASH => $this->hashes[$question->text] = $exchange,
                default => $this->effects[] = $exchange,
            };
        }
    }

    /**
     * @param list<mixed> $arguments
     * @return array<string, mixed>|null In the extension's form; null if there is no answer.
     */
    public function answer(string $name, int $kind, ?object $receiver, array $arguments): ?array
    {
        if ($kind === self::HASH && $this->hashes === []) {
            return null;
        }
        $next = $this->effects[$this->done] ?? null;
        $callback = $next?->kind === Exchange::CALLBACK ? $this->callbacks->during($name, $next, $this->handles) : null;
        if ($callback !== null) {
            $this->done++;
            return ['callback' => $callback];
        }
        if (($ignored = $this->sinks->answer($name, $arguments)) !== null) {
            return $ignored;
        }
        $question = Question::live($name, $receiver, $arguments, $this->handles);
        $found = $kind === self::HASH
            ? $this->hashes[$this->among($this->hashes, $question)] ?? null
            : $this->effect($question) ?? $this->fetch($question) ?? $this->read($question, $name);
        if ($found !== null) {
            $this->callbacks->remember($name, $arguments);
            $name === 'putenv' && $this->environment->put((string) $arguments[0]);
            $this->cursors = array_fill_keys(array_keys($found->made), $found->position) + $this->cursors;
            return $found->answer($this->handles, $receiver, $arguments);
        }
        if ($name === 'getenv' && ($value = $this->environment->answer($arguments)) !== null) {
            return $value;
        }
        if ($name === 'getenv' && $this->departures === [] && $this->environment->withholds($arguments)) {
            $this->departures = self::sideBySide('it was set, but its value is not stored', $question->text);
        }
        $guess = $kind === self::HASH ? null : $this->clock->answer($name, $receiver, $arguments);
        if ($guess === null && $kind !== self::HASH && $this->departures === []) {
            $nearest = $this->nearest($name, $question) ?? $next;
            $this->departures = $nearest ? self::sideBySide($nearest->question->text, $question->text) : [];
        }
        return $guess;
    }

    /** The read or fetch of the same built-in that was due, and is most like the question. */
    private function nearest(string $name, Question $question): ?Exchange
    {
        $cursor = $this->cursors[$question->handle] ?? -1;
        $isAhead = static fn (Exchange $it): bool => $it->position > $cursor;
        $due = array_filter($this->fetches[$question->handle] ?? [], $isAhead);
        $due = array_merge(array_slice($due, 0, 1), ...array_column($this->reads, $this->done));
        $due = array_filter($due, static fn (Exchange $it): bool => $it->call->function === $name);
        $likeness = static fn (Exchange $it): int => strspn($it->question->text ^ $question->text, "\0");
        usort($due, static fn (Exchange $first, Exchange $second): int => $likeness($second) <=> $likeness($first));
        return $due[0] ?? null;
    }

    /** @return list<string> */
    private static function sideBySide(string $recorded, string $actual): array
    {
        $from = max(0, strspn($recorded ^ $actual, "\0") - 120);
        $show = static fn (string $text): string
            => ($from > 0 ? '...' : '') . substr($text, $from, 300) . (strlen($text) > $from + 300 ? '...' : '');
        return ['recorded: ' . $show($recorded), 'now:      ' . $show($actual)];
    }

    private function fits(string $recorded, Question $question): bool
    {
        return $recorded === $question->text
            || Text::withoutPositions($recorded) === Text::withoutPositions($question->text)
            || $this->fitsButForSecrets($recorded, $question);
    }

    /** The code may hold the real secret where the recording has a stand-in. */
    private function fitsButForSecrets(string $recorded, Question $question): bool
    {
        $text = OwnSecrets::replace($this->pinned, $recorded, $question->text, isQuoted: true);
        return $text === $recorded
            || ($this->standIns !== [] && Text::behind($this->standIns, $recorded, $text) !== null);
    }

    /**
     * The key under which the question is, or would be. Questions that differ only in their secrets
     * look alike, so they pair off with the recorded ones in order.
     *
     * @param array<string, mixed> $recorded
     */
    private function among(array $recorded, Question $question): string
    {
        $text = $this->pairs[$question->text] ?? $question->text;
        if (isset($recorded[$text]) || ($this->standIns === [] && $this->pinned === [])) {
            return $text;
        }
        $start = strstr($text, '(', true);
        foreach (array_keys(array_diff_key($recorded, array_flip($this->pairs))) as $other) {
            if (str_starts_with($other, $start) && $this->fitsButForSecrets($other, $question)) {
                return $this->pairs[$text] = $other;
            }
        }
        return $text;
    }

    private function effect(Question $question): ?Exchange
    {
        $next = $this->effects[$this->done] ?? null;
        $isAlike = $next !== null
            && strncmp($next->question->text, $question->text, strcspn($question->text, '(')) === 0;
        return $isAlike && $this->fits($next->question->text, $question) ? $this->effects[$this->done++] : null;
    }

    private function fetch(Question $question): ?Exchange
    {
        $cursor = $this->cursors[$question->handle] ?? -1;
        foreach ($this->fetches[$question->handle] ?? [] as $position => $next) {
            if ($position > $cursor && $next->question->text === $question->text) {
                $this->cursors[$question->handle] = $position;
                return $next;
            }
            if ($position > $cursor) {
                break;
            }
        }
        return null;
    }

    private function read(Question $question, string $name): ?Exchange
    {
        $text = $this->among($this->reads, $question);
        $period = $this->done;
        // No effect of the code's turns the clock, so a reading of it may move past one.
        if (!isset($this->reads[$text][$period]) && isset($this->reads[$text]) && Clock::reads($name)) {
            $periods = array_keys($this->reads[$text]);
            $period = current(array_filter($periods, fn (int $it): bool => $it > $this->done)) ?: end($periods);
        }
        $answers = $this->reads[$text][$period] ?? [];
        if ($question->handle !== 0) {
            $isDue = fn (Exchange $it): bool => $it->position > ($this->cursors[$question->handle] ?? -1);
            return current(array_filter($answers, $isDue)) ?: end($answers) ?: null;
        }
        return count($answers) > 1 ? array_shift($this->reads[$text][$period]) : $answers[0] ?? null;
    }

    /** @return list<string> */
    public function departures(bool $ranToItsEnd): array
    {
        $missing = $ranToItsEnd ? $this->effects[$this->done] ?? null : null;
        return $this->departures ?: ($missing ? self::sideBySide($missing->question->text, 'no such call') : []);
    }
}
