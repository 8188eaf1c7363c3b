<?php

declare(strict_types=1);

namespace Asis\Probe;

use Asis\Boot;
use Asis\Engine;
use Asis\Fixtures\Decoder;
use Asis\Fixtures\Shared;
use Asis\Runtime\ProjectRoot;
use Asis\Source\Outline;

/** Replays locked observations in forks, as their tests would, and tells what code they ran. */
final class Checker
{
    private const LOADING_SECONDS = 60;

    /** A whole request has so many times the timeout of a call. */
    private const REQUEST_FACTOR = 10;

    /** @var array<string, int> The loaded files that asis has been told of. */
    private static array $told = [];

    /**
     * Loads the project in a worker that was started without it.
     *
     * @param array<string, mixed> $job
     * @return array<string, mixed>|null Why it could not be loaded.
     */
    public static function load(array $job): ?array
    {
        Boot::$fixtures = $job['fixtures'];
        self::$told = array_flip(get_included_files());
        Engine\take_reads();
        match ($job['watch']) {
            'nothing' => null,
            'points' => Engine\watch(),
            default => Engine\reach(array_flip(array_map(ProjectRoot::path(...), $job['watch']['reach']))),
        };
        try {
            set_time_limit(self::LOADING_SECONDS);
            if ($job['plan'] !== null) {
                Boot::prepare($job['plan']);
                array_map(Boot::step(...), $job['plan']['steps']);
            }
            return null;
        } catch (\Throwable $thrown) {
            return Verdict::failure('load', Verdict::describe($thrown));
        } finally {
            set_time_limit(0);
        }
    }

    /**
     * Judges observations in one fork, up to the first that ends it. Returns JSON: their
     * `verdicts`, what the `fork` loaded and left, and what the `worker` itself has newly run.
     *
     * @param array<string, mixed> $job
     */
    public static function replay(array $job, int $timeoutMs): string
    {
        $isRequest = isset($job['observations'][0]['sapi']);
        $worker = self::news();
        [$ending, $reports] = Engine\isolate(static function () use ($job, $isRequest): void {
            [$known, $state] = [get_declared_classes(), $isRequest ? [] : Engine\state()];
            foreach ($job['observations'] as $entry) {
                Engine\report(Worker::json(self::judge($entry, $job['adopts'])));
            }
            $now = $isRequest ? [] : Engine\state();
            Engine\report(Worker::json(self::news() + ['leaves' => $now === $state ? null : crc32(serialize($now))]));
            Engine\report(serialize([array_diff(get_declared_classes(), $known), Outline::files()]));
        }, $timeoutMs * ($isRequest ? self::REQUEST_FACTOR : 1));
        $fork = 'null';
        if ($ending === 'returned') {
            [$fork, $loaded] = array_splice($reports, -2);
            if (!$isRequest) {
                Worker::warmUp(...unserialize($loaded));
                $later = self::news();
                $worker = ['coverage' => $worker['coverage'] . $later['coverage']]
                    + array_merge_recursive($worker, $later);
            }
        } else {
            ['reason' => $kind, 'detail' => $detail] = Worker::forkFailure($ending, $reports);
            $verdict = ['failure' => Verdict::failure($kind, $detail ?: 'it does not end in time')];
            $reports = [...Worker::before($ending, $reports), Worker::json($verdict)];
        }
        $answer = '{"verdicts": [%s], "fork": %s, "worker": %s}';
        return sprintf($answer, implode(',', $reports), $fork, Worker::json($worker));
    }

    /**
     * What has run, been loaded and been read since the last time.
     *
     * @return array{coverage: string, files: list<string>, reads: list<string>}
     */
    private static function news(): array
    {
        $files = array_diff_key(array_flip(get_included_files()), self::$told);
        self::$told += $files;
        $isForeign = static fn (string $file): bool => !str_starts_with($file, dirname(__DIR__) . '/');
        $files = array_values(array_filter(array_keys($files), $isForeign));
        $reads = array_values(array_filter(Engine\take_reads(), $isForeign));
        return ['coverage' => Engine\coverage()[0], 'files' => $files, 'reads' => $reads];
    }

    /**
     * @param array<string, mixed> $entry
     * @return array<string, mixed>
     */
    private static function judge(array $entry, bool $adopts): array
    {
        if (isset($entry['noKey'])) {
            return ['failure' => Verdict::failure('no-key', $entry['noKey'])];
        }
        try {
            $observation = Decoder::observation(Shared::expand($entry, Boot::$fixtures));
            $verdict = $adopts ? Verdict::adopting($observation) : Verdict::of($observation);
        } catch (\Throwable $thrown) {
            $verdict = ['failure' => Verdict::failure('unusable', $thrown->getMessage())];
        }
        return $verdict + ['coverage' => Engine\coverage()[0]];
    }
}
