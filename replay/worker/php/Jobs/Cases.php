<?php

declare(strict_types=1);

namespace Asis\Worker\Jobs;

use Asis\Boot;
use Asis\Calls\OutcomeComparator;
use Asis\Calls\Precedent;
use Asis\Calls\Replay;
use Asis\Engine;
use Asis\Fixtures\Decoder;
use Asis\Fixtures\Observation;
use Asis\Source\Classes;
use Asis\Values\Closures;
use Asis\Values\Node;
use Asis\Worker\Protocol\Fork;

/** The observations that mutants are tried on. Each goes by the offset of its line in a file. */
final class Cases
{
    /** For a call, a mutant may take this many times the CPU time of the original's longest, besides the grace. */
    private const SLOWDOWN = 10;
    private const SPARE_BYTES = 128 << 20;

    /** @var array<int, Observation> Static, or each collection of cycles would walk it all. */
    private static array $decoded = [];

    /** @var array<int, array{float, int, array<mixed>}|false> The original's ms, bytes and precedent, if it holds. */
    private array $costs = [];

    private bool $isLoaded;

    /** @param array<string, mixed>|null $boot Given if this worker loads nothing, and each fork must. */
    public function __construct(
        private readonly string $file,
        private readonly ?array $boot,
        private readonly int $graceMs,
        private readonly int $timeoutMs,
    ) {
        $this->isLoaded = $boot === null;
    }

    /**
     * Runs the original on those that are new, since only a case that it passes can kill a mutant.
     *
     * @param list<int> $cases
     */
    public function prepare(array $cases): void
    {
        $new = array_keys(array_diff_key(array_flip($cases), $this->costs));
        if ($new !== [] && $this->isLoaded) {
            $this->decode($new);
        }
        while ($new !== []) {
            $costs = $this->measure($new);
            $this->costs += array_combine(array_splice($new, 0, count($costs)), $costs);
        }
        // Otherwise each fork's first collection would walk all of this.
        gc_collect_cycles();
    }

    public function holds(int $case): bool
    {
        return $this->costs[$case] !== false;
    }

    /** How the case fails, if it does. In a fork only, which ends if it takes too long or too much. */
    public function difference(int $case, ?Precedent $precedent = null): ?string
    {
        $observation = self::$decoded[$case] ?? $this->read($case);
        try {
            if (!$this->isLoaded && $observation->sapi === null) {
                $this->isLoaded = true;
                Engine\allow($this->timeoutMs);
                Boot::prepare($this->boot);
                array_map(Boot::step(...), $this->boot['steps']);
            }
            if (isset($this->costs[$case])) {
                [$ms, $bytes, $calls] = $this->costs[$case];
                ini_set('memory_limit', (string) (memory_get_usage(true) + self::SPARE_BYTES + 2 * $bytes));
                $allow = fn (): float => Engine\allow((int) ($this->graceMs + self::SLOWDOWN * $ms));
                $precedent = new Precedent($calls, $allow);
                $allow();
            }
            $replay = Replay::of($observation, precedent: $precedent);
            $difference = OutcomeComparator::differences($observation, $replay)[0] ?? null;
            return $difference !== null && $observation->isSealed ? 'a sealed observation differs' : $difference;
        } catch (\Throwable $thrown) {
            return $thrown::class . ': ' . $thrown->getMessage();
        } finally {
            Engine\allow(0);
        }
    }

    private function read(int $case): Observation
    {
        $lines = fopen($this->file, 'r');
        fseek($lines, $case);
        return Decoder::observation(Decoder::json(fgets($lines)));
    }

    /**
     * Does once what every fork would. Closures must be compiled before a mutant is swapped in.
     *
     * @param list<int> $cases
     */
    private function decode(array $cases): void
    {
        $kinds = [];
        foreach ($cases as $case) {
            foreach ((self::$decoded[$case] = $this->read($case))->nodes as $node) {
                $kinds[$node->label] = $node->kind;
            }
        }
        Fork::load(static function () use ($kinds): void {
            array_map(Classes::named(...), array_keys($kinds, Node::OBJECT, true));
            array_map(Closures::prepare(...), array_keys($kinds, Node::CLOSURE, true));
        });
    }

    /**
     * @param list<int> $cases
     * @return list<array{float, int, array<mixed>}|false> Up to the first case that ends the fork.
     */
    private function measure(array $cases): array
    {
        $fork = Fork::run(function () use ($cases): void {
            foreach ($cases as $case) {
                memory_reset_peak_usage();
                [$since, $longest, $bytes] = [Engine\allow(0), 0.0, memory_get_usage(true)];
                $lap = static function () use (&$since, &$longest): void {
                    [$longest, $since] = [max($longest, ($now = Engine\allow(0)) - $since), $now];
                };
                $holds = $this->difference($case, $precedent = new Precedent(null, $lap)) === null;
                $lap();
                $cost = [$longest, memory_get_peak_usage(true) - $bytes, $precedent->calls];
                Fork::report($holds ? $cost : false);
            }
        }, $this->timeoutMs, warmsUp: $this->isLoaded);
        return $fork->hasReturned() ? $fork->reports : [...$fork->reports, false];
    }
}
