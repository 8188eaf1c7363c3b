<?php

declare(strict_types=1);

namespace Asis\Worker\Stories;

use Asis\Calls\Interceptor;
use Asis\Engine;

/** Notes what a driver's call does besides its outcome: the tape that it uses, and the code that it loads and runs. */
final class Surroundings
{
    private ?int $files = null;

    /** The last place on the tape that has been answered. */
    private int $place = -1;

    /** @var array<string, true> */
    private array $ways = [];

    /** Returns whether this is the first time. */
    public function start(): bool
    {
        $isFirst = $this->files === null;
        $this->files ??= count(get_included_files());
        return $isFirst;
    }

    /** @return list<string> Those that were included since this was last asked. */
    public function newFiles(): array
    {
        $new = $this->files === null ? [] : array_slice(get_included_files(), $this->files);
        $this->files = $this->files === null ? null : $this->files + count($new);
        return $new;
    }

    public function begin(): void
    {
        $this->place = max([$this->place, ...Interceptor::$current?->takeAnswered() ?? []]);
        Engine\coverage();
    }

    /**
     * @param array<string, true> $given The names of the variables and constants that the driver has set.
     * @return array<string, mixed> As `ToldStep` has it.
     */
    public function end(array $given = []): array
    {
        // A read may repeat an earlier answer. Callbacks lie between the answers, and have none.
        $answered = Interceptor::$current?->takeAnswered() ?? [];
        $repeats = array_unique(array_filter($answered, fn (int $it): bool => $it <= $this->place));
        $last = max([$this->place, ...$answered]);
        $tape = [...$repeats, ...($last > $this->place ? range($this->place + 1, $last) : [])];
        [$this->place, [$coverage, , $names]] = [$last, Engine\coverage()];
        $way = hash('xxh3', $coverage);
        [$isKnown, $this->ways[$way]] = [isset($this->ways[$way]), true];
        return [
            'tape' => $tape,
            'way' => $way,
            'usesState' => $given !== [] && array_intersect_key($given, array_flip(explode(' ', $names))) !== [],
            'coverage' => $isKnown ? '' : $coverage,
            'files' => $this->newFiles(),
        ];
    }
}
