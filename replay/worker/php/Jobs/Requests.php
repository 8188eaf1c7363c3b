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
    public static function probe(array $observation, bool $watches, bool $amends): Json
    {
        return self::inFork($observation, static function (Observation $request) use ($watches, $amends): void {
            if ($watches) {
                Engine\watch();
                Engine\survey('');
            }
            Engine\follow();
            $replay = Replay::of($request);
            [$coverage, , $names] = Engine\coverage();
            $amendment = $amends ? self::amend($request, $replay->outcome) : null;
            $usage = ['names' => $names, 'files' => Overlay::included()];
            $verdict = self::failing($request, $replay)
                ?? new Verdict(null, $coverage, null, $usage, Engine\surveyed(), $amendment);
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

    /**
     * One replay finds which keys the calls use, and a second copies only those.
     *
     * @param array<string, mixed> $observation
     */
    public static function carve(array $observation, string $calls, string $session, bool $isCold): void
    {
        $usage = self::survey($observation, $calls, $isCold);
        if ($usage !== '') {
            self::inFork($observation, static function (Observation $request) use ($session, $usage): void {
                Engine\carve($session, $usage);
                Replay::of($request);
                Engine\carve($session, '');
            }, $isCold);
        }
    }

    /** @param array<string, mixed> $observation */
    public static function surveyCold(array $observation): string
    {
        return self::survey($observation, '', true);
    }

    /** @param array<string, mixed> $observation */
    private static function survey(array $observation, string $calls, bool $isCold): string
    {
        return self::inFork($observation, static function (Observation $request) use ($calls): void {
            Engine\watch();
            Engine\survey($calls);
            Replay::of($request);
            Fork::report(Engine\surveyed());
        }, $isCold)->reports[0] ?? '';
    }

    /** @param array<string, mixed> $observation */
    private static function inFork(array $observation, \Closure $work, bool $isCold = false): Fork
    {
        $replay = static function () use ($observation, $work, $isCold): void {
            $isCold && Overlay::startCold();
            $work(Decoder::observation($observation));
        };
        return $isCold ? Fork::once($replay, self::timeoutMs(), false) : Fork::run($replay, self::timeoutMs());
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
    private static function amend(Observation $observation, Outcome $actual): array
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
