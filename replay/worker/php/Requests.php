<?php

declare(strict_types=1);

namespace Asis\Probe;

use Asis\Calls\OutcomeComparator;
use Asis\Calls\Replay;
use Asis\Calls\Request;
use Asis\Engine;
use Asis\Failures\Display;
use Asis\Fixtures\Decoder;
use Asis\Fixtures\Observation;
use Asis\Fixtures\Outcome;

/** Replays whole requests, each in a fork of a worker that has loaded none of the project. */
final class Requests
{
    /** A request runs many times slower while each opcode is watched. */
    private const TIMEOUT_FACTOR = 10;

    /** @param array<string, mixed> $job */
    public static function answer(array $job, int $timeoutMs): string
    {
        $inFork = static function (\Closure $work) use ($job, $timeoutMs): array {
            $report = static fn () => Engine\report($work(Decoder::observation($job['observation'])));
            [$ending, $reports] = Engine\isolate($report, self::TIMEOUT_FACTOR * $timeoutMs);
            return $ending === 'returned'
                ? [$reports[0], null]
                : [null, Worker::json(Worker::forkFailure($ending, $reports))];
        };
        if (!isset($job['wishes'])) {
            $examine = static fn (Observation $it): string => Worker::json(self::examine($it, $job));
            return implode($inFork($examine));
        }
        [$plan] = $inFork(static fn (Observation $it): string => self::plan($it, $job['wishes']));
        if ($plan) {
            $inFork(static fn (Observation $it): string => self::carve($it, $job['session'], $plan));
        }
        return 'null';
    }

    /**
     * @param array<string, mixed> $job
     * @return array<string, mixed> As Probe::examine(), with `calls` from the survey and the fields to `amend`.
     */
    private static function examine(Observation $observation, array $job): array
    {
        if ($job['watches']) {
            Engine\watch();
            Engine\survey('');
        }
        Engine\follow();
        $replay = Replay::of($observation);
        [$coverage, , $names] = Engine\coverage();
        $amend = $job['amends'] ? self::amend($observation, $replay->outcome) : [];
        return self::refusal($observation, $replay)
            ?? ['coverage' => $coverage, 'names' => $names, 'calls' => Engine\surveyed(), 'amend' => (object) $amend];
    }

    /** @return array<string, mixed>|null With its `story`. */
    private static function refusal(Observation $observation, Replay $replay): ?array
    {
        $difference = OutcomeComparator::differences($observation, $replay)[0] ?? null;
        $refusal = Probe::obstacle($replay)
            ?? ($difference === null ? null : Probe::refusal('differs', Display::forTerminal($difference)));
        return $refusal === null ? null : $refusal + ['story' => Story::of($observation, $replay)];
    }

    /**
     * Why a request or a call does not hold; null if it does.
     *
     * @param array<string, mixed> $job
     */
    public static function explain(array $job, int $timeoutMs): string
    {
        [$ending, $reports] = Engine\isolate(static function () use ($job): void {
            $observation = Decoder::observation($job['observation']);
            Engine\follow();
            $replay = Replay::of($observation);
            if ($job['amends']) {
                self::amend($observation, $replay->outcome);
            }
            Engine\report(Worker::json(self::refusal($observation, $replay)));
        }, self::TIMEOUT_FACTOR * $timeoutMs);
        return $ending === 'returned' ? $reports[0] : Worker::json(Worker::forkFailure($ending, $reports));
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

    private static function plan(Observation $observation, string $wishes): string
    {
        Engine\watch();
        Engine\survey($wishes);
        Replay::of($observation);
        return Engine\surveyed();
    }

    private static function carve(Observation $observation, string $session, string $plan): string
    {
        Engine\carve($session, $plan);
        Replay::of($observation);
        Engine\carve($session, '');
        return '';
    }
}
