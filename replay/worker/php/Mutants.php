<?php

declare(strict_types=1);

namespace Asis\Probe;

use Asis\Engine;
use Asis\Runtime\ProjectRoot;
use Asis\Source\Outline;

/**
 * Tries each mutant in a fork, on one observation after another, until one of them notices.
 *
 * A fork costs more than most mutants do, so it goes on to the next mutant of the same function
 * if the last one left every global and static as it was.
 */
final class Mutants
{
    /** How long a fork may be silent, in multiples of one call's timeout. CPU time is the real limit. */
    private const TIMEOUT_FACTOR = 10;

    private static Cases $cases;

    /** @var list<array{status: string, case?: int, detail?: string}> */
    private array $verdicts = [];

    /** @param list<array<string, mixed>> $mutants All of one file. */
    private function __construct(
        private readonly string $path,
        private readonly string $source,
        private readonly array $mutants,
        private readonly int $timeoutMs,
    ) {
    }

    /**
     * @param array<string, mixed> $job
     * @return list<array<string, mixed>>
     */
    public static function answer(array $job, int $timeoutMs): array
    {
        $timeoutMs *= self::TIMEOUT_FACTOR;
        if (!isset($job['mutants'])) {
            Engine\expect_mutants();
            self::$cases = new Cases($job['file'], $job['plan'], $job['graceMs'], $timeoutMs);
            return [];
        }
        self::$cases->prepare(array_merge(...array_column($job['mutants'], 'cases')));
        $path = ProjectRoot::path($job['path']);
        $trial = new self($path, file_get_contents($path), $job['mutants'], $timeoutMs);
        while (count($trial->verdicts) < count($trial->mutants)) {
            $trial->fork();
        }
        return $trial->verdicts;
    }

    /** @param array<string, mixed> $mutant */
    private function mutated(array $mutant): string
    {
        return substr_replace($this->source, rawurldecode($mutant['code']), $mutant['at'], $mutant['length']);
    }

    /** The fork reports each case before it runs, and each verdict. */
    private function fork(): void
    {
        $mutant = $this->mutants[count($this->verdicts)];
        $compile = fn (): string => @Engine\swap($this->path, $this->mutated($mutant), null);
        if (!isset($mutant['unit']) && Engine\isolate($compile, $this->timeoutMs)[0] !== 'returned') {
            $this->verdicts[] = ['status' => 'invalid'];
            return;
        }
        [$ending, $reports] = Engine\isolate($this->tryNext(...), $this->timeoutMs);
        $case = null;
        foreach (Worker::before($ending, $reports) as $report) {
            $case = is_numeric($report) ? (int) $report : null;
            if ($case === null) {
                $this->verdicts[] = unserialize($report);
            }
        }
        $isLate = Engine\overran() || $ending === 'timeout';
        if ($ending !== 'returned') {
            $status = $case === null ? 'invalid' : ($isLate ? 'timeout' : 'error');
            $detail = $ending === 'fatal' ? $reports[count($reports) - 2] : '';
            $this->verdicts[] = ['status' => $status, 'case' => $case, 'detail' => $detail];
        }
    }

    private function tryNext(): void
    {
        $first = $this->mutants[count($this->verdicts)];
        [$state, $fit] = [null, null];
        do {
            $mutant = $this->mutants[count($this->verdicts)];
            $next = $this->mutants[count($this->verdicts) + 1] ?? [];
            $mayGoOn = isset($first['unit']) && ($next['function'] ?? null) === $first['function'];
            $state ??= $mayGoOn ? Engine\state() : null;
            Engine\substitute($this->path, Outline::$mutated[$this->path] = $this->mutated($mutant));
            $now = isset($mutant['unit'])
                ? @Engine\swap($this->path, rawurldecode($mutant['unit']), $mutant['isClosure'])
                : 'absent';
            $fit ??= $now;
            $verdict = $now === 'unfit' ? null : $this->kill($mutant['cases']);
            // The original may have left something behind as the project was loaded.
            $verdict ??= ['status' => $now === 'unfit' || $fit === 'late' ? 'unfit' : 'survived'];
            $isClean = $mayGoOn && $now !== 'unfit' && $now !== 'absent' && Engine\state() === $state;
            Engine\report(serialize($this->verdicts[] = $verdict));
        } while ($isClean);
    }

    /**
     * What noticed the last mutants goes first.
     *
     * @param list<int> $cases
     * @return array{status: string, case: int, detail: string}|null
     */
    private function kill(array $cases): ?array
    {
        $killers = array_reverse(array_filter(array_column($this->verdicts, 'case'), is_int(...)));
        $killers = array_intersect_key(array_flip($killers), array_flip($cases));
        foreach (array_filter(array_keys($killers + array_flip($cases)), self::$cases->holds(...)) as $case) {
            Engine\report((string) $case);
            if (($difference = self::$cases->difference($case)) !== null) {
                return ['status' => 'killed', 'case' => $case, 'detail' => substr($difference, 0, 300)];
            }
        }
        return null;
    }
}
