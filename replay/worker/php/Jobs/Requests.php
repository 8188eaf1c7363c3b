<?php

declare(strict_types=1);

namespace Asis\Worker\Jobs;

use Asis\Calls\OutcomeComparator;
use Asis\Calls\Replay;
use Asis\Calls\Request;
use Asis\Engine;
use Asis\Failures\Display;
use Asis\Failures\FailureKind;
use Asis\Fixtures\Decoder;
use Asis\Fixtures\Observation;
use Asis\Fixtures\Outcome;
use Asis\Runtime\Overlay;
use Asis\Worker\Protocol\Encoder;
use Asis\Worker\Protocol\Failure;
use Asis\Worker\Protocol\Fork;
use Asis\Worker\Protocol\Json;
use Asis\Worker\Protocol\Verdict;

/** Replays whole requests, each in a fork of a worker that has loaded none of the project. */
final class Requests
{
    /** A request runs many times slower while each opcode is watched. */
    private const TIMEOUT_FACTOR = 10;

    public static function timeoutMs(): int
    {
        return self::TIMEOUT_FACTOR * Fork::$timeoutMs;
    }

    /** @param array<string, mixed> $observation */
    public static function probe(array $observation, string $sees, bool $amends): Json
    {
        return self::inFork($observation, static function (Observation $request) use ($sees, $amends): void {
            $sees === 'outcome' || Engine\watch();
            $sees === 'calls' && Engine\survey('', true);
            Engine\follow();
            $replay = Replay::of($request);
            [$coverage, , $names] = Engine\coverage();
            $amendment = $amends ? self::amend($request, $replay->outcome) : null;
            $usage = ['names' => $names, 'files' => Overlay::included()];
            $survey = $sees === 'calls' ? Engine\surveyed() : null;
            $verdict = self::failing($request, $replay)
                ?? new Verdict(null, $coverage, null, $usage, $survey, $amendment);
            $verdict->report();
        })->verdicts()[0];
    }

    /**
     * For a call too.
     *
     * @param array<string, mixed> $observation
     */
    public static function explain(array $observation, bool $amends): Json
    {
        return self::inFork($observation, static function (Observation $request) use ($amends): void {
            Engine\follow();
            $replay = Replay::of($request);
            if ($amends) {
                self::amend($request, $replay->outcome);
            }
            (self::failing($request, $replay) ?? new Verdict())->report();
        })->verdicts()[0];
    }

    /** @param array<string, mixed> $observation */
    private static function inFork(array $observation, \Closure $work): Fork
    {
        return Fork::run(static fn () => $work(Decoder::observation($observation)), self::timeoutMs());
    }

    /** Null if it holds. */
    private static function failing(Observation $observation, Replay $replay): ?Verdict
    {
        $difference = OutcomeComparator::differences($observation, $replay)[0] ?? null;
        $failure = Failure::obstacle($replay)
            ?? ($difference === null ? null : new Failure(FailureKind::Changed, Display::forTerminal($difference)));
        return $failure === null ? null : new Verdict($failure, divergence: Divergence::of($observation, $replay));
    }

    /**
     * The recording does not see a request's warnings. In one of format 1, which is redacted, the
     * body may hold what was computed from a secret, and stand-ins keep their lengths.
     *
     * @return array<string, mixed>
     */
    public static function amend(Observation $observation, Outcome $actual): array
    {
        $recorded = $observation->outcome;
        $fields = ['warnings' => $recorded->warnings = $actual->warnings];
        if ($recorded->ending === Outcome::FATAL) {
            $fields['fatal'] = $recorded->value = Request::withoutTrace($recorded->value);
        }
        if (($body = Request::readable($observation, $recorded->printed)) !== $recorded->printed) {
            $fields['printed'] = $recorded->printed = $body;
        }
        $isAlike = $recorded->printed !== $actual->printed && strlen($recorded->printed) === strlen($actual->printed);
        $holdsOwnSecret = str_replace($observation->standIns, '', $recorded->printed) !== $recorded->printed;
        if ($observation->lacks('redacted') && $isAlike && !$holdsOwnSecret) {
            $fields['printed'] = $recorded->printed = $actual->printed;
        }
        return array_map(Encoder::term(...), $fields);
    }
}
