<?php

declare(strict_types=1);

namespace Asis\Worker\Jobs;

use Asis\Engine;
use Asis\Runtime\ProjectRoot;
use Asis\Source\Outline;
use Asis\Worker\Protocol\Fork;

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
    private array $results = [];

    /** @param list<array<string, mixed>> $mutants All of one file. */
    private function __construct(
        private readonly string $path,
        private readonly string $source,
        private readonly array $mutants,
        private readonly int $timeoutMs,
    ) {
    }

    /** @param array<string, mixed>|null $boot */
    public static function expect(string $file, ?array $boot, int $graceMs): void
    {
        Engine\expect_mutants();
        self::$cases = new Cases($file, $boot, $graceMs, self::TIMEOUT_FACTOR * Fork::$timeoutMs);
    }

    /**
     * @param list<array<string, mixed>> $mutants
     * @return list<array<string, mixed>>
     */
    public static function tryAll(string $path, array $mutants): array
    {
        self::$cases->prepare(array_merge(...array_column($mutants, 'cases')));
        $path = ProjectRoot::path($path);
        $trial = new self($path, file_get_contents($path), $mutants, self::TIMEOUT_FACTOR * Fork::$timeoutMs);
        while (count($trial->results) < count($trial->mutants)) {
            $trial->fork();
        }
        return $trial->results;
    }

    /** @param array<string, mixed> $mutant */
    private function mutated(array $mutant): string
    {
        return substr_replace($this->source, rawurldecode($mutant['code']), $mutant['at'], $mutant['length']);
    }

    /** The fork reports each case before it runs, and each result. */
    private function fork(): void
    {
        $mutant = $this->mutants[count($this->results)];
        $compile = fn (): string => @Engine\swap($this->path, $this->mutated($mutant), null);
        if (!isset($mutant['unit']) && !Fork::run($compile, $this->timeoutMs)->hasReturned()) {
            $this->results[] = ['status' => 'invalid'];
            return;
        }
        $fork = Fork::run($this->tryNext(...), $this->timeoutMs);
        $case = null;
        foreach ($fork->reports as $report) {
            $case = is_int($report) ? $report : null;
            if ($case === null) {
                $this->results[] = $report;
            }
        }
        $isLate = Engine\overran() || $fork->ending === 'timeout';
        if (!$fork->hasReturned()) {
            $status = $case === null ? 'invalid' : ($isLate ? 'timeout' : 'error');
            $this->results[] = ['status' => $status, 'case' => $case, 'detail' => $fork->fatal ?? ''];
        }
    }

    private function tryNext(): void
    {
        $first = $this->mutants[count($this->results)];
        [$state, $fit] = [null, null];
        do {
            $mutant = $this->mutants[count($this->results)];
            $next = $this->mutants[count($this->results) + 1] ?? [];
            $mayGoOn = isset($first['unit']) && ($next['function'] ?? null) === $first['function'];
            $state ??= $mayGoOn ? Engine\state() : null;
            Engine\substitute($this->path, Outline::$mutated[$this->path] = $this->mutated($mutant));
            $now = isset($mutant['unit'])
                ? @Engine\swap($this->path, rawurldecode($mutant['unit']), $mutant['isClosure'])
                : 'absent';
            $fit ??= $now;
            $result = $now === 'unfit' ? null : $this->kill($mutant['cases']);
            // The original may have left something behind as the project was loaded.
            $result ??= ['status' => $now === 'unfit' || $fit === 'late' ? 'unfit' : 'survived'];
            $isClean = $mayGoOn && $now !== 'unfit' && $now !== 'absent' && Engine\state() === $state;
            Fork::report($this->results[] = $result);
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
        $killers = array_reverse(array_filter(array_column($this->results, 'case'), is_int(...)));
        $killers = array_intersect_key(array_flip($killers), array_flip($cases));
        foreach (array_filter(array_keys($killers + array_flip($cases)), self::$cases->holds(...)) as $case) {
            Fork::report($case);
            if (($difference = self::$cases->difference($case)) !== null) {
                return ['status' => 'killed', 'case' => $case, 'detail' => substr($difference, 0, 300)];
            }
        }
        return null;
    }
}
