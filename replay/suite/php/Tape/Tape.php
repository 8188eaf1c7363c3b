<?php

declare(strict_types=1);

namespace Asis\Tape;

use Asis\Calls\Locales;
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

    /** The same for an effect. */
    private const EFFECT = 3;

    /** The same for a built-in that is itself a shutdown function, which is taped only if it calls back. */
    private const AT_SHUTDOWN = 0;

    /** The code of the project's that a built-in ran, and that could not be run again. */
    public ?string $missedCallback = null;

    /** @var list<Exchange> */
    private array $effects = [];

    /** How many effects have happened. */
    private int $done = 0;

    /** @var array<string, array<int, list<Exchange>>> Reads by question and by the effects before them. */
    private array $reads = [];

    /** @var array<string, array<int, int>> For each of those lists, how many of its answers lie behind. */
    private array $turns = [];

    /** @var array<string, Exchange> */
    private array $hashes = [];

    /** Whether the code has set a locale that the tape does not hold. If not, only the machine's can differ. */
    private bool $hasOwnLocale = false;

    /** @var list<string> */
    private array $departures = [];

    /** @var list<string> As questions spell them. */
    private readonly array $standIns;

    /** @var array<int|string, string> See OwnSecrets. */
    private readonly array $pinned;

    /** @var array<string, string> For a question that holds real secrets, the recorded one. */
    private array $pairs = [];

    private readonly Callables $callables;
    private readonly Fetches $fetches;
    private readonly Clock $clock;
    private readonly Sinks $sinks;

    public function __construct(
        private readonly Observation $observation,
        private readonly Handles $handles,
        private readonly Environment $environment,
    ) {
        [$this->callables, $this->fetches] = [new Callables(), new Fetches()];
        [$this->clock, $this->sinks] = [new Clock(), new Sinks()];
        $this->standIns = array_map(static fn (string $it): string => addcslashes($it, '"\\'), $observation->standIns);
        $this->pinned = $observation->pinned;
        $known = array_fill_keys(array_keys($observation->handles), true);
        foreach (Callbacks::hoist($observation->tape) as $position => $json) {
            $exchange = new Exchange($json, $position, $known);
            $known += $exchange->made;
            $question = $exchange->question;
            $this->clock->learn($exchange);
            $environment->learn($exchange);
            match ($this->sinks->drops($exchange) ? null : $exchange->kind) {
                null => null,
                Exchange::READ => $this->reads[$question->text][count($this->effects)][] = $exchange,
                Exchange::FETCH => $this->fetches->add($exchange),
                Exchange::HASH => $this->hashes[$question->text] = $exchange,
                default => $this->effects[] = $exchange,
            };
        }
    }

    /**
     * @param list<mixed> $arguments
     * @param array<string, mixed> $hidden What else goes into the call.
     * @param bool $mayRun Whether the built-in runs if it gets no answer.
     * @return array<string, mixed>|null In the extension's form; null if there is no answer.
     */
    public function answer(
        string $name,
        int $kind,
        ?object $receiver,
        array $arguments,
        array $hidden,
        bool $mayRun,
    ): ?array {
        $isIdle = $kind === self::AT_SHUTDOWN && ($this->effects[$this->done]->callbacks ?? 0) === 0;
        if ($isIdle || ($kind === self::HASH && $this->hashes === [])) {
            return null;
        }
        if (($ignored = $this->sinks->answer($name, $arguments)) !== null) {
            return $ignored;
        }
        if (!$this->hasOwnLocale) {
            unset($hidden['locale']);
        }
        if ($this->observation->sapi === null) {
            // A call is given only the part of the session that it uses.
            unset($hidden['session']);
        }
        $question = Question::live($name, $receiver, $arguments, $hidden, $this->handles);
        if ($kind === self::HASH) {
            $found = $this->hashes[$this->among($this->hashes, $question)] ?? null;
            return $found?->answer($this->handles, $receiver, $arguments);
        }
        $found = $this->effect($question) ?? $this->fetch($question) ?? $this->read($question, $name, $mayRun);
        if ($found !== null) {
            $this->fetches->pass($found);
            Builtin::has($name, 'keeps-callables') && $this->callables->remember($receiver, $arguments);
            $answer = $this->carryOn($found, $receiver, $arguments, $found->callbacks);
            // A harmless constructor is on the tape only to give its object a number.
            return $mayRun && Builtin::constructs($name) ? null : $answer;
        }
        if ($name === 'getenv' && ($value = $this->environment->answer($arguments)) !== null) {
            return $value;
        }
        if ($name === 'getenv' && $this->environment->withholds($arguments)) {
            $this->depart('it was set, but its value is not stored', $question->text);
        }
        $this->hasOwnLocale = $this->hasOwnLocale || ($name === 'setlocale' && $kind === self::EFFECT);
        $guess = $this->clock->answer($name, $receiver, $arguments);
        if ($guess === null && $this->departures === []) {
            $this->explain($name, $kind, $question, $mayRun);
        }
        return $guess;
    }

    /** For a built-in that may run: whether the tape's later answers, or its own, would then be wrong. */
    private function wouldMislead(string $name, int $kind, Question $question): bool
    {
        // A tape of format 2 holds none of these, and no read of a ZipArchive's properties.
        $isOfProperty = static fn (string $text): bool => str_contains(strstr("$text(", '(', true), '::$');
        return match (true) {
            Builtin::constructs($name) => false,
            $isOfProperty($name) && isset($this->observation->handles[$question->handle])
                => array_filter(array_keys($this->reads), $isOfProperty) !== [],
            $question->handle !== 0 => true,
            default => $kind === self::EFFECT && $this->observation->sapi !== null && $this->observation->php !== [],
        };
    }

    /**
     * Has the extension make the callbacks that are `$left`, one at a time, and then gives the answer.
     *
     * @param list<mixed> $arguments
     * @return array<string, mixed>|null
     */
    private function carryOn(Exchange $builtin, ?object $receiver, array $arguments, int $left): ?array
    {
        if ($left === 0) {
            return $this->conclude($builtin, $receiver, $arguments);
        }
        $callback = $this->effects[$this->done] ?? null;
        if ($callback?->kind !== Exchange::CALLBACK) {
            return $this->depart($callback?->question->text ?? 'no more', $builtin->question->text . ' calls back');
        }
        $this->done++;
        [$name, $through] = [$callback->call->function, $callback->call->hidden['through'] ?? null];
        [$object, $passed] = $callback->operands($this->handles, $builtin->made);
        $operands = $receiver === null ? $arguments : [$receiver, ...$arguments];
        $closure = match (true) {
            $through !== null => null,
            $object !== null => Callables::of($object, $name),
            default => $this->callables->find($callback, $operands, current($passed)),
        };
        if ($closure === null) {
            $way = $through === null || $through === $name ? '' : " through $through";
            $this->missedCallback ??= "{$builtin->call->function} calls $name$way";
            return $this->depart($this->missedCallback, 'it cannot be called');
        }
        // Any of them may be taken by reference.
        $variables = [];
        foreach ($passed as &$argument) {
            $variables[] = &$argument;
        }
        $then = fn (mixed $result, ?\Throwable $thrown): ?array
            => $this->endsAlike($callback, $object, $result, $thrown)
                ? $this->carryOn($builtin, $receiver, $arguments, $left - 1)
                : null;
        return ['callback' => $closure, 'arguments' => $variables, 'then' => $then];
    }

    private function endsAlike(Exchange $callback, ?object $object, mixed $result, ?\Throwable $thrown): bool
    {
        // A tape of format 2 does not say how a callback ended.
        if ($callback->call->hidden === []) {
            return true;
        }
        $name = $thrown === null ? Callbacks::RETURN : Callbacks::THROW;
        $question = Question::live($name, null, [$thrown ?? $result, ...array_filter([$object])], [], $this->handles);
        if ($this->effect($question) !== null) {
            return true;
        }
        $recorded = ($this->effects[$this->done] ?? null)?->question->text;
        $this->depart("in {$callback->call->function}: $recorded", "in {$callback->call->function}: $question->text");
        return false;
    }

    /**
     * @param list<mixed> $arguments
     * @return array<string, mixed>|null
     */
    private function conclude(Exchange $exchange, ?object $receiver, array $arguments): ?array
    {
        [$name, $result] = [$exchange->call->function, $exchange->call->outcome->value];
        if (($class = $exchange->newlyConstructed()) !== null) {
            return $this->depart("$name calls no constructor", "$name calls $class::__construct");
        }
        if ($name === 'putenv') {
            $this->environment->put((string) $arguments[0]);
        } elseif ($name === 'setlocale' && $exchange->kind === Exchange::EFFECT && is_string($result)) {
            Locales::set((int) $arguments[0], $result);
        } elseif ($name === 'session_set_save_handler' && $this->observation->sapi !== null && count($arguments) < 3) {
            // As PHP does it, after every shutdown function of the code's.
            ($arguments[1] ?? true) && register_shutdown_function('register_shutdown_function', 'session_write_close');
        }
        return $exchange->answer($this->handles, $receiver, $arguments);
    }

    private function explain(string $name, int $kind, Question $question, bool $mayRun): void
    {
        $misleads = $mayRun && $this->wouldMislead($name, $kind, $question);
        $next = $this->effects[$this->done] ?? null;
        $nearest = $next?->question->text === $question->text ? $next : $this->nearest($name, $question) ?? $next;
        if ($nearest?->question->text !== $question->text) {
            // Where the tape has nothing to show, the fence names the call that it stops.
            if ($mayRun ? $misleads : $nearest !== null) {
                $this->depart($nearest?->question->text ?? 'no such call', $question->text);
            }
        } elseif (($input = $this->otherInput($nearest, $question)) !== null) {
            $show = static fn (Question $it): string => "$it->text with $input {$it->hidden[$input]}";
            $this->depart($show($nearest->question), $show($question));
        } elseif (!$mayRun || $misleads) {
            $skipped = $this->fetches->skippedBefore($nearest);
            $this->depart($skipped?->question->text ?? "$question->text at another position", $question->text);
        }
    }

    /** The read or fetch of the same built-in that was due, and is most like the question. */
    private function nearest(string $name, Question $question): ?Exchange
    {
        $fetch = array_filter([$this->fetches->next($question->handle)]);
        $due = array_merge($fetch, ...array_column($this->reads, $this->done));
        $due = array_filter($due, static fn (Exchange $it): bool => $it->call->function === $name);
        $likeness = static fn (Exchange $it): int => strspn($it->question->text ^ $question->text, "\0");
        usort($due, static fn (Exchange $first, Exchange $second): int => $likeness($second) <=> $likeness($first));
        return $due[0] ?? null;
    }

    /** Only the first departure is kept. */
    private function depart(string $recorded, string $actual): null
    {
        $this->departures = $this->departures ?: self::sideBySide($recorded, $actual);
        return null;
    }

    /** @return list<string> */
    private static function sideBySide(string $recorded, string $actual): array
    {
        $from = max(0, strspn($recorded ^ $actual, "\0") - 120);
        $show = static fn (string $text): string
            => ($from > 0 ? '...' : '') . substr($text, $from, 300) . (strlen($text) > $from + 300 ? '...' : '');
        return ['recorded: ' . $show($recorded), 'now:      ' . $show($actual)];
    }

    private function fits(string $recorded, string $actual): bool
    {
        return $recorded === $actual
            || Text::withoutPositions($recorded) === Text::withoutPositions($actual)
            || $this->fitsButForSecrets($recorded, $actual);
    }

    /** The code may hold the real secret where the recording has a stand-in. */
    private function fitsButForSecrets(string $recorded, string $actual): bool
    {
        $text = OwnSecrets::replace($this->pinned, $recorded, $actual, isQuoted: true);
        return $text === $recorded
            || ($this->standIns !== [] && Text::behind($this->standIns, $recorded, $text) !== null);
    }

    /** The name of a hidden input that differs. One that is not known on both sides cannot. */
    private function otherInput(Exchange $exchange, Question $question): ?string
    {
        foreach (array_intersect_key($exchange->question->hidden, $question->hidden) as $name => $recorded) {
            if (!$this->fits($recorded, $question->hidden[$name])) {
                return $name;
            }
        }
        return null;
    }

    /** For an exchange with the same arguments: whether all else that it depends on is as recorded. */
    private function admits(Exchange $exchange, Question $question): bool
    {
        return $this->otherInput($exchange, $question) === null && $this->fetches->skippedBefore($exchange) === null;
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
            if (str_starts_with($other, $start) && $this->fitsButForSecrets($other, $question->text)) {
                return $this->pairs[$text] = $other;
            }
        }
        return $text;
    }

    private function effect(Question $question): ?Exchange
    {
        $next = $this->effects[$this->done] ?? null;
        $isAlike = $next !== null && $next->kind !== Exchange::CALLBACK
            && strncmp($next->question->text, $question->text, strcspn($question->text, '(')) === 0
            && $this->fits($next->question->text, $question->text);
        return $isAlike && $this->admits($next, $question) && !$this->fetches->isPast($next)
            ? $this->effects[$this->done++]
            : null;
    }

    private function fetch(Question $question): ?Exchange
    {
        $next = $this->fetches->next($question->handle);
        return $next?->question->text === $question->text && $this->admits($next, $question) ? $next : null;
    }

    private function read(Question $question, string $name, bool $mayRun): ?Exchange
    {
        $text = $this->among($this->reads, $question);
        $period = $this->done;
        // No effect of the code's turns the clock, so a reading of it may move past one.
        // So may a harmless constructor.
        $isMovable = Clock::reads($name) || ($mayRun && Builtin::constructs($name));
        if (!isset($this->reads[$text][$period]) && isset($this->reads[$text]) && $isMovable) {
            $periods = array_keys($this->reads[$text]);
            $period = current(array_filter($periods, fn (int $it): bool => $it > $this->done)) ?: end($periods);
        }
        $answers = $this->reads[$text][$period] ?? [];
        $isInTurn = $question->handle === 0 || Builtin::constructs($name);
        $first = &$this->turns[$text][$period];
        $first ??= 0;
        while (!$isInTurn && ($answers[$first]->position ?? PHP_INT_MAX) <= $this->fetches->cursor($question->handle)) {
            $first++;
        }
        for ($index = $first; $index < count($answers); $index++) {
            if ($this->admits($answers[$index], $question)) {
                $first += $isInTurn && $index === $first ? 1 : 0;
                return $answers[$index];
            }
        }
        for ($index = min($first, count($answers)) - 1; $index >= 0; $index--) {
            if ($this->admits($answers[$index], $question)) {
                return $answers[$index];
            }
        }
        return null;
    }

    /** @return list<string> */
    public function departures(bool $ranToItsEnd): array
    {
        $missing = $ranToItsEnd ? $this->effects[$this->done] ?? $this->unmadeFetch() : null;
        return $this->departures ?: ($missing ? self::sideBySide($missing->question->text, 'no such call') : []);
    }

    /** The caller goes on with a stream or result that it passed or got, from where the call left it. */
    private function unmadeFetch(): ?Exchange
    {
        $handedOn = array_column(array_column($this->observation->outcome->nodes, 'state'), 'handle');
        $handles = [...array_keys($this->observation->handles), ...$handedOn];
        return current(array_filter(array_map($this->fetches->next(...), $handles))) ?: null;
    }
}
