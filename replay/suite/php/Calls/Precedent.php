<?php

declare(strict_types=1);

namespace Asis\Calls;

use Asis\Engine;

/**
 * How a replay that held went, call by call. Another that leaves the very same values holds too, so those need not be
 * described and compared. For asis's own workers, which replay one observation under many mutants.
 */
final class Precedent
{
    /** No more are taken once a fingerprint has so many bytes for each value that it saves describing, and more. */
    private const BYTES_PER_VALUE = 500;
    private const SPARE_BYTES = 200_000;

    /**
     * @var array<int, array{int, array<int, int>, int}> For each call: its fingerprint, the place in that of each
     *     object that then got an id, and how many values were described.
     */
    public array $calls;

    private bool $isLearning;

    /** @var array<int, int> The ids of the observation's objects, by PHP's. */
    private array $ids = [];

    /** @var array{int, list<object>, int}|null */
    private ?array $latest = null;

    /**
     * @param array<int, array{int, array<int, int>, int}>|null $calls Null in the replay that sets it.
     * @param \Closure(): mixed $onStep Is called before each step of a story.
     */
    public function __construct(?array $calls, public readonly \Closure $onStep)
    {
        [$this->calls, $this->isLearning] = [$calls ?? [], $calls === null];
    }

    /** From here on this object passes for no other, however alike. */
    public function identify(object $object, int $id): void
    {
        $this->ids[spl_object_id($object)] = $id;
    }

    public function concerns(int $call): bool
    {
        return $this->isLearning || isset($this->calls[$call]);
    }

    /**
     * @param array<mixed> $values They lead to all that a comparison of the call would look at.
     * @return array{array<int, object>, int}|null If they are as they were: what learn() was told.
     */
    public function recall(int $call, array $values): ?array
    {
        $print = $this->concerns($call) ? Engine\fingerprint($values, $this->ids) : null;
        $this->latest = $this->isLearning ? $print : null;
        if ($print === null || $print[0] !== ($this->calls[$call][0] ?? null)) {
            return null;
        }
        [, $made, $size] = $this->calls[$call];
        foreach ($made as $id => $place) {
            $made[$id] = $print[1][$place];
        }
        return [$made, $size];
    }

    /**
     * Comes after recall(), and the comparison.
     *
     * @param array<int, mixed> $made The objects and resources that it found to have these ids.
     */
    public function learn(int $call, array $made, int $size): void
    {
        [$print, $this->latest] = [$this->latest, null];
        $this->isLearning = $print !== null && $print[2] <= self::SPARE_BYTES + self::BYTES_PER_VALUE * $size;
        if ($print !== null) {
            $places = array_flip(array_map(spl_object_id(...), $print[1]));
            $place = static fn (mixed $it): ?int => \is_object($it) ? $places[spl_object_id($it)] ?? null : null;
            $made = array_map($place, $made);
            \in_array(null, $made, true) || $this->calls[$call] = [$print[0], $made, $size];
        }
    }
}
