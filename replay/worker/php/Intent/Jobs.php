<?php

declare(strict_types=1);

namespace Asis\Probe\Intent;

use Asis\Engine;
use Asis\Probe\Worker;
use Asis\Runtime\Fence;
use Asis\Runtime\Monitor;

/** Answers `asis rules` and `asis import`. Each job has a fork of its own, fenced from start to end. */
final class Jobs
{
    /** The line of the user's file that is being read. */
    public static int $line = 0;

    /** @param array<string, mixed> $job */
    public static function answer(array $job, int $timeoutMs): string
    {
        [$ending, $reports] = Engine\isolate(static function () use ($job): void {
            $answer = null;
            $monitor = new Monitor();
            Fence::load(static function () use ($job, &$answer): void {
                try {
                    $answer = ['done' => self::work($job)];
                } catch (\Throwable $mistake) {
                    $answer = ['mistake' => [self::$line, $mistake->getMessage()]];
                }
            });
            $monitor->finish();
            $stopped = Fence::stopped();
            $why = $stopped === null ? 'making its values exits' : "making its values calls the outside, $stopped";
            Engine\report(Worker::json($answer ?? ['mistake' => [self::$line, $why]]));
        }, $timeoutMs);
        return $ending === 'returned'
            ? $reports[0]
            : Worker::json(['mishap' => Worker::forkFailure($ending, $reports)]);
    }

    /** @param array<string, mixed> $job */
    private static function work(array $job): mixed
    {
        return match ($job['job']) {
            'name' => (new Callee($job['function']))->name,
            'adopt' => Adoption::of(new Callee($job['function']), $job['entry'], $job['this']),
            'outline' => (new Rule($job['rule']))->outline(),
            'example' => (new Rule($job['rule']))->tryExample($job['index']),
            'locked' => (new Rule($job['rule']))->tryObservation($job['observation'], false),
            'today' => (new Rule($job['rule']))->tryObservation($job['observation'], true),
        };
    }
}
