<?php

declare(strict_types=1);

namespace Asis\Tape;

use Asis\Fixtures\Observation;
use Asis\Fixtures\Outcome;
use Asis\Runtime\Builtin;
use Asis\Runtime\Locales;
use Asis\Sql\Step;
use Asis\Values\Handles;

/**
 * Matches the code's calls to the outside with the recorded ones. Effects and the calls of doubles
 * must come in order, and fetches in order for each handle. A read is found by its arguments,
 * among those since the last effect. Queries has more leeway for SQL.
 */
final class Tape
{
    /** The extension's code for a hash, which is computed if the tape does not hold it. */
    private const HASH = 4;

    /** The same for an effect. */
    private const EFFECT = 3;

    /** The same for a built-in that is itself a shutdown function, which is taped only if it may call back. */
    private const AT_SHUTDOWN = 0;

    /** @var list<int> The places of the exchanges that have been answered. */
    public array $answered = [];

    /** @var array<string, Exchange> */
    private array $hashes = [];

    /** @var array<string, true> */
    private array $callees = [];

    /** Whether the code has set a locale that the tape does not hold. If not, only the machine's can differ. */
    private bool $hasOwnLocale = false;

    private readonly Callables $callables;
    private readonly CallbackRunner $callbacks;
    private readonly Matcher $matcher;
    private readonly Effects $effects;
    private readonly Reads $reads;
    private readonly Fetches $fetches;
    private readonly Queries $queries;
    private readonly HandleHistory $history;
    private readonly Diagnosis $diagnosis;
    private readonly Clock $clock;
    private readonly SinkFilter $sinks;
    private readonly WorldFiles $worldFiles;

    public function __construct(
        private readonly Observation $observation,
        private readonly Handles $handles,
        private readonly Environment $environment,
    ) {
        [$this->callables, $this->fetches, $this->history] = [new Callables(), new Fetches(), new HandleHistory()];
        [$this->clock, $this->sinks, $this->worldFiles] = [new Clock(), new SinkFilter(), new WorldFiles()];
        $this->matcher = new Matcher($observation->standIns, $observation->pinned, $this->fetches);
        $this->effects = new Effects($this->matcher, $this->fetches);
        $this->reads = new Reads($this->matcher, $this->fetches);
        $this->queries = new Queries($observation, $this->matcher, $this->effects);
        $this->diagnosis = new Diagnosis($observation, $this->matcher, $this->effects, $this->reads, $this->fetches);
        $this->callbacks = new CallbackRunner($this->callables, $handles, $this->effects, $this->diagnosis);
        $known = array_fill_keys($observation->givenHandles(), true);
        $place = static fn (array $json, int $at): array => $json + ['place' => $at];
        $placed = array_map($place, $observation->tape, array_keys($observation->tape));
        foreach (Callbacks::inReplayOrder($placed) as $position => $json) {
            $exchange = new Exchange($json, $position, $known);
            $known += $exchange->made;
            $this->callees[$exchange->call->function] = true;
            $this->clock->learn($exchange, $this->effects->count());
            $this->history->learn($exchange);
            $this->queries->learn($exchange);
            $environment->learn($exchange);
            $this->worldFiles->learn($exchange);
            match ($this->sinks->drops($exchange) ? null : $exchange->kind) {
                null => null,
                Exchange::READ => $this->reads->add($exchange, $this->effects->count()),
                Exchange::FETCH => $this->fetches->add($exchange),
                Exchange::HASH => $this->hashes[$exchange->key->text] = $exchange,
                default => $this->effects->add($exchange),
            };
        }
    }

    /**
     * @param list<mixed> $arguments
     * @param array<string, mixed> $hidden What else goes into the call.
     * @param bool $mayRun Whether the built-in runs if it gets no answer.
     * @param bool $isOptional Whether it needs none, being given the project's own files.
     * @return array<string, mixed>|null In the extension's form; null if there is no answer.
     */
    public function answer(
        string $name,
        int $kind,
        ?object $receiver,
        array $arguments,
        array $hidden,
        bool $mayRun,
        bool $isOptional = false,
    ): ?array {
        $next = $this->effects->next();
        $isIdle = $kind === self::AT_SHUTDOWN && !($next?->call->function === $name && $next->mayCallBack());
        if ($isIdle || ($kind === self::HASH && $this->hashes === [])) {
            return null;
        }
        if (($ignored = $this->sinks->answer($name, $arguments)) !== null) {
            return $ignored;
        }
        if ($isOptional && !isset($this->callees[$name]) && !$this->worldFiles->areAmong($arguments)) {
            return null;
        }
        if (!$this->hasOwnLocale) {
            unset($hidden['locale']);
        }
        if ($this->observation->sapi === null) {
            // A call is given only the part of the session that it uses.
            unset($hidden['session']);
        }
        $key = CallKey::live($name, $receiver, $arguments, $hidden, $this->handles);
        if ($kind === self::HASH) {
            $found = $this->hashes[$this->matcher->among($this->hashes, $key)] ?? null;
            return $found?->answer($this->handles, $receiver, $arguments);
        }
        $this->history->inform($name, $key);
        $subject = $key->step === null ? null : $receiver ?? $arguments[0] ?? null;
        $found = $this->find($key, $subject, $mayRun);
        $isNeeded = $isOptional ? $this->worldFiles->areAmong($arguments) : $kind === self::EFFECT || !$mayRun;
        if ($found === null && $isNeeded && $this->queries->loosen($key)) {
            $found = $this->find($key, $subject, $mayRun);
        }
        if ($found !== null) {
            $this->answered[] = $found->place;
            $this->queries->isFree($found) || $this->fetches->pass($found);
            $this->history->pass($found);
            Builtin::has($name, 'keeps-callables') && $this->callables->remember($receiver, $arguments);
            $operands = $receiver === null ? $arguments : [$receiver, ...$arguments];
            $conclude = fn (): ?array => $this->conclude($found, $receiver, $arguments, $hidden['target'] ?? null);
            $answer = $this->callbacks->run($found, $operands, $found->callbacks, $conclude);
            // A harmless constructor is on the tape only to give its object a number.
            return $mayRun && Builtin::constructs($name) ? null : $answer;
        }
        if ($isOptional) {
            $due = $next->key->text ?? 'no such call';
            return $this->worldFiles->areAmong($arguments) ? $this->diagnosis->depart($due, $key->text) : null;
        }
        if ($name === 'getenv' && ($value = $this->environment->answer($arguments)) !== null) {
            return $value;
        }
        if ($name === 'getenv' && $this->environment->withholds($arguments)) {
            $this->diagnosis->depart('it was set, but its value is not stored', $key->text);
        }
        $this->hasOwnLocale = $this->hasOwnLocale || ($name === 'setlocale' && $kind === self::EFFECT);
        $isReadOfHandle = $kind !== self::EFFECT && $key->handle !== 0;
        $guess = $this->clock->answer($name, $receiver, $arguments, $this->effects->done())
            ?? ($isReadOfHandle ? Closing::answer($name, $arguments, $this->handles) : null);
        if ($guess === null) {
            $this->diagnosis->explain($name, $kind === self::EFFECT, $key, $mayRun, $this->queries->nearest);
        }
        return $guess;
    }

    private function find(CallKey $key, mixed $subject, bool $mayRun): ?Exchange
    {
        $fetch = $subject === null ? null : $this->fetch($key);
        if ($fetch !== null && !$this->queries->isInPlace($fetch, $subject)) {
            $this->queries->loosen($key);
        }
        $period = $this->effects->done();
        if ($this->queries->isLoose()) {
            if ($this->queries->isOutOfSync($key, $subject)) {
                return $this->diagnosis->depart('the last statement is read to its end', $key->text);
            }
            if (($found = $this->queries->take($key, $subject)) !== null || $this->queries->owns($subject)) {
                return $found;
            }
            $isOfLastQuery = $key->step !== null && $key->step !== Step::Ask;
            $period = $this->reads->period($key, $period, $this->effects->periods($isOfLastQuery));
        }
        return $this->effects->take($key) ?? $this->fetch($key)
            ?? $this->reads->take($key, $key->name, $period, $mayRun);
    }

    private function fetch(CallKey $key): ?Exchange
    {
        $next = $this->fetches->next($key->handle);
        return $next?->key->text === $key->text && $this->matcher->admits($next, $key) ? $next : null;
    }

    /**
     * @param list<mixed> $arguments
     * @return array<string, mixed>|null
     */
    private function conclude(Exchange $exchange, ?object $receiver, array $arguments, ?object $target): ?array
    {
        [$name, $result] = [$exchange->call->function, $exchange->call->outcome->value];
        if ($name === 'putenv') {
            $this->environment->put((string) $arguments[0]);
        } elseif ($name === 'setlocale' && $exchange->kind === Exchange::EFFECT && is_string($result)) {
            Locales::set((int) $arguments[0], $result);
        } elseif ($name === 'session_set_save_handler' && $this->observation->sapi !== null && count($arguments) < 3) {
            // As PHP does it, after every shutdown function of the code's.
            ($arguments[1] ?? true) && register_shutdown_function('register_shutdown_function', 'session_write_close');
        }
        $answer = $exchange->answer($this->handles, $receiver, $arguments, $target);
        Clock::leaveErrors($name, $arguments);
        if ($exchange->key->step !== null) {
            $this->queries->pass($exchange, $receiver ?? $arguments[0] ?? null, $answer['gives'] ?? null);
        }
        return $answer;
    }

    /** @param array<mixed> $values Those that were built for the call. */
    public function give(array $values): void
    {
        if (array_column($this->observation->tape, 'callback') !== []) {
            $this->callables->give($values);
        }
    }

    /** What error_get_last() would have said as the call began, if it matters. */
    public function lastError(): ?Outcome
    {
        return $this->reads->first('error_get_last()')?->call->outcome;
    }

    /** The code of the project's that a built-in ran, and that could not be run again. */
    public function missedCallback(): ?string
    {
        return $this->callbacks->missed;
    }

    public function departure(bool $ranToItsEnd): ?Departure
    {
        $ranToItsEnd && $this->queries->loosen(null);
        return $this->diagnosis->departure($ranToItsEnd);
    }
}
