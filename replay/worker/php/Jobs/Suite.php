<?php

declare(strict_types=1);

namespace Asis\Worker\Jobs;

use Asis\Boot;
use Asis\Calls\OutcomeComparator;
use Asis\Calls\Replay;
use Asis\Engine;
use Asis\Failures\FailureKind;
use Asis\Fixtures\Decoder;
use Asis\Fixtures\Observation;
use Asis\Fixtures\Shared;
use Asis\Runtime\Overlay;
use Asis\Worker\Protocol\Failure;
use Asis\Worker\Protocol\Fork;
use Asis\Worker\Protocol\Json;
use Asis\Worker\Protocol\Verdict;

/** Replays observations one after another in one fork, as their tests would, up to the first that ends it. */
final class Suite
{
    /**
     * @param list<array<string, mixed>> $observations
     * @param list<string> $gained
     * @return array<string, mixed>
     */
    public static function replay(array $observations, bool $adopts, array $gained): array
    {
        $isRequest = isset($observations[0]['sapi']);
        $before = Loading::trace();
        $judge = static fn (Observation $it): Verdict
            => $adopts ? Locked::adopting($it) : Locked::verdict($it, $gained);
        $fork = Fork::run(static function () use ($observations, $judge, $isRequest): void {
            $state = $isRequest ? [] : Engine\state();
            foreach ($observations as $stored) {
                self::judge($stored, $judge)->report();
            }
            $now = $isRequest ? [] : Engine\state();
            // Putting a global back moves it to the end, which is no change.
            $left = array_diff_assoc($now, $state) + array_fill_keys(array_keys(array_diff_key($state, $now)), 0);
            ksort($left);
            Fork::report(['fork' => Loading::trace(), 'leaves' => $left === [] ? null : crc32(serialize($left))]);
        }, $isRequest ? Requests::timeoutMs() : null, warmsUp: !$isRequest);
        $making = Json::of(array_map(static fn (Fork $pass): Json => Json::of(self::outcome($pass)), $fork->making));
        return self::outcome($fork) + ['worker' => [$before, Loading::trace()], 'making' => $making];
    }

    /** @param array<string, mixed> $observation */
    public static function rejudge(array $observation, bool $always): Json|Verdict
    {
        $work = static function (array $input): void {
            $judge = static fn (Observation $it): Verdict => Locked::adopting($it, isEdited: false, always: $input[1]);
            self::judge($input[0], $judge)->report();
        };
        $fork = isset($observation['sapi'])
            ? Fork::run(static fn () => $work([$observation, $always]), Requests::timeoutMs())
            : Overlay::untilMade(static fn (): Fork => Fork::reused('rejudge', $work, [$observation, $always]));
        return $fork->hasReturned() ? $fork->reports[0] : new Verdict($fork->failure()->forReport());
    }

    /** @return array<string, mixed> */
    private static function outcome(Fork $fork): array
    {
        $verdicts = $fork->reports;
        $left = $fork->hasReturned() ? array_pop($verdicts) : [];
        if (!$fork->hasReturned()) {
            $verdicts[] = new Verdict($fork->failure()->forReport());
        }
        return ['verdicts' => Json::of($verdicts)] + $left;
    }

    /**
     * @param list<int> $offsets
     * @return list<Json>
     */
    public static function sequence(string $file, array $offsets): array
    {
        return Fork::run(static function () use ($file, $offsets): void {
            $lines = fopen($file, 'r');
            $ballast = [];
            foreach ($offsets as $offset) {
                // Shifts object ids, on which no test may depend.
                $ballast[] = new \stdClass();
                fseek($lines, $offset);
                $observation = Decoder::observation(Decoder::json(fgets($lines)));
                $difference = OutcomeComparator::differences($observation, Replay::of($observation))[0] ?? null;
                (new Verdict($difference === null ? null : new Failure(FailureKind::Order, $difference)))->report();
            }
        })->verdicts();
    }

    /**
     * @param array<string, mixed> $stored
     * @param \Closure(Observation): Verdict $judge
     */
    private static function judge(array $stored, \Closure $judge): Verdict
    {
        try {
            $verdict = $judge(Decoder::observation(Shared::expand($stored, Boot::$fixtures)));
        } catch (\Throwable $thrown) {
            $verdict = new Verdict((new Failure(FailureKind::Unusable, $thrown->getMessage()))->forReport());
        }
        $verdict->coverage = Engine\coverage()[0];
        return $verdict;
    }
}
