<?php

declare(strict_types=1);

namespace Asis\Worker\Protocol;

use Asis\Engine;
use Asis\Failures\Display;
use Asis\Failures\FailureKind;
use Asis\Runtime\Fence;
use Asis\Runtime\Monitor;
use Asis\Runtime\Overlay;
use Asis\Source\Outline;

/** Some work that was done in a fork of the worker: what it reported, and how it ended. */
final class Fork
{
    /** How much CPU time a fork may use without a report, unless its job gives it more. */
    public static int $timeoutMs;

    /** What the fork that has paused is good for. */
    private static ?string $paused = null;

    /** @var list<self> The passes before this one, which only made caches. */
    public array $making = [];

    /**
     * @param list<mixed> $reports
     * @param string $ending "returned", "paused", "fatal", "timeout" or "crash".
     * @param ?string $fatal The message of the fatal error that ended it.
     */
    private function __construct(
        public readonly array $reports,
        public readonly string $ending,
        public readonly ?string $fatal,
    ) {
    }

    /** @param bool $warmsUp Whether the worker then loads what the fork did, so that later forks need not. */
    public static function run(\Closure $work, ?int $timeoutMs = null, bool $warmsUp = false): self
    {
        $making = [];
        $discard = static function (self $pass) use (&$making): void {
            $making[] = $pass;
        };
        $fork = Overlay::untilMade(static fn (): self => self::once($work, $timeoutMs, $warmsUp), discard: $discard);
        $fork->making = $making;
        return $fork;
    }

    /** It is not repeated if it makes a cache. */
    public static function once(\Closure $work, ?int $timeoutMs, bool $warmsUp): self
    {
        self::$paused = null;
        return self::of($warmsUp, ...Engine\isolate(static function () use ($work, $warmsUp): void {
            $known = $warmsUp ? get_declared_classes() : [];
            $work();
            if ($warmsUp) {
                self::report([array_diff(get_declared_classes(), $known), Outline::files()]);
            }
        }, $timeoutMs ?? self::$timeoutMs));
    }

    /**
     * As once(), but a fork that has left no trace serves the next input too, since forking a large application
     * costs more than most calls do.
     *
     * @param string $purpose Names the work, which must depend on its input alone.
     * @param \Closure(array<mixed>, array<string, int>): ?array<string, int> $work Is given Engine\state() too, and
     *     returns it as it is afterwards if it knows that.
     * @param array<mixed> $input
     */
    public static function reused(string $purpose, \Closure $work, array $input): self
    {
        $changes = Overlay::changes();
        $serve = static function () use ($work, $input, $changes): void {
            [$clean, $needs] = [Engine\state(), Engine\class_needs()];
            do {
                $isClean = ($work($input, $clean) ?? Engine\state()) == $clean && Overlay::changes() === $changes
                    && Engine\class_needs() === $needs;
                $next = $isClean ? Engine\await_input() : null;
            } while ($next !== null && ($input = unserialize($next)) !== false);
        };
        $fork = self::$paused === "$purpose $changes"
            ? self::of(true, ...Engine\resume(serialize($input), self::$timeoutMs))
            : self::once($serve, null, true);
        self::$paused = $fork->ending === 'paused' ? "$purpose $changes" : null;
        return $fork;
    }

    /** @param list<string> $reports */
    private static function of(bool $warmsUp, string $ending, array $reports): self
    {
        // The extension adds a fatal error's message, and what was printed.
        $fatal = $ending === 'fatal' ? array_splice($reports, -2)[0] : null;
        $reports = array_map(unserialize(...), $reports);
        if ($warmsUp && $ending === 'returned') {
            self::warmUp(...array_pop($reports));
        }
        return new self($reports, $ending, $fatal);
    }

    /**
     * An answer for each item. Each fork goes on where the last one ended.
     *
     * @param list<mixed> $items
     * @param \Closure(list<mixed>): void $work Reports on at least the first of those that are left.
     * @param mixed $otherwise The answer for an item that ends its fork.
     * @return list<mixed>
     */
    public static function each(array $items, \Closure $work, mixed $otherwise): array
    {
        $answers = [];
        while (($rest = array_slice($items, count($answers))) !== []) {
            $fork = self::run(static fn () => $work($rest));
            $answers = [...$answers, ...$fork->reports, ...($fork->hasReturned() ? [] : [$otherwise])];
        }
        return $answers;
    }

    /** In a fork: hands a value to its parent. */
    public static function report(mixed $value): void
    {
        Engine\report(serialize($value));
    }

    public function hasReturned(): bool
    {
        return $this->ending === 'returned' || $this->ending === 'paused';
    }

    /** Why it did not return, if it did not. */
    public function failure(): ?Failure
    {
        return match ($this->ending) {
            'returned', 'paused' => null,
            'timeout' => new Failure(FailureKind::Timeout, 'it does not end in time'),
            default => new Failure(FailureKind::Crash, Display::forTerminal($this->fatal ?? 'PHP died')),
        };
    }

    /** @return list<Json> For a fork that reports verdicts: those, and one on the item that ended it. */
    public function verdicts(): array
    {
        return $this->hasReturned() ? $this->reports : [...$this->reports, Json::of(new Verdict($this->failure()))];
    }

    /**
     * @param array<string> $classes
     * @param list<string> $files
     */
    private static function warmUp(array $classes, array $files): void
    {
        array_map(Outline::of(...), $files);
        if ($classes !== []) {
            self::load(static fn (): array => array_map(class_exists(...), $classes));
        }
    }

    /** In the worker itself: loads code for its forks to find, and forgets whatever that set off. */
    public static function load(\Closure $load): void
    {
        $monitor = new Monitor();
        Fence::load($load);
        Fence::stopped();
        $monitor->finish();
    }
}
