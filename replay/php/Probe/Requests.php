<?php

declare(strict_types=1);

namespace Asis\Probe;

use Asis\Calls\Judge;
use Asis\Calls\Replay;
use Asis\Calls\Request;
use Asis\Engine;
use Asis\Fixtures\Decoder;
use Asis\Fixtures\Observation;
use Asis\Fixtures\Outcome;
use Asis\Fixtures\Text;

/** Replays whole requests, each in a fork of a worker that has loaded none of the project. */
final class Requests
{
    /** A request runs many times slower while each opcode is watched. */
    private const PATIENCE_FACTOR = 10;

    /** @param array<string, mixed> $job */
    public static function answer(array $job, int $patienceMs): string
    {
        $inFork = static function (\Closure $work) use ($job, $patienceMs): array {
            $report = static fn () => Engine\report($work(Decoder::observation($job['observation'])));
            [$ending, $reports] = Engine\isolate($report, self::PATIENCE_FACTOR * $patienceMs);
            return $ending === 'returned'
                ? [$reports[0], null]
                : [null, Worker::json(Worker::mishap($ending, $reports))];
        };
        if (!isset($job['wishes'])) {
            $examine = static fn (Observation $it): string => Worker::json(self::examine($it, $job['watches']));
            return implode($inFork($examine));
        }
        [$plan] = $inFork(static fn (Observation $it): string => self::plan($it, $job['wishes']));
        if ($plan) {
            $inFork(static fn (Observation $it): string => self::carve($it, $job['session'], $plan));
        }
        return 'null';
    }

    /** @return array<string, mixed> As Probe::examine(), with `calls` from the survey and the fields to `amend`. */
    private static function examine(Observation $observation, bool $watches): array
    {
        if ($watches) {
            Engine\watch();
            Engine\survey('');
        }
        $replay = Replay::of($observation);
        [$coverage, , $names] = Engine\coverage();
        $amend = $observation->gaps === [] ? [] : self::amend($observation, $replay->outcome);
        $differences = Judge::differences($observation, $replay);
        return Probe::obstacle($replay) ?? ($differences === []
            ? ['coverage' => $coverage, 'names' => $names, 'calls' => Engine\surveyed(), 'amend' => (object) $amend]
            : Probe::refusal('differs', Text::forTerminal($differences[0])));
    }

    /**
     * The recording does not see a request's warnings. Its body may hold what was computed from a
     * secret, and stand-ins keep their lengths.
     *
     * @return array<string, mixed>
     */
    private static function amend(Observation $observation, Outcome $actual): array
    {
        $recorded = $observation->outcome;
        $fields = ['warnings' => $recorded->warnings = $actual->warnings];
        if ($recorded->ending === Outcome::FATAL) {
            $fields['fatal'] = $recorded->value = Request::gist($recorded->value);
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
