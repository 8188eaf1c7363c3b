<?php

declare(strict_types=1);

namespace Asis\Probe;

use Asis\Calls\Replay;
use Asis\Engine;
use Asis\Fixtures\Decoder;
use Asis\Fixtures\Outcome;
use Asis\Source\Outline;
use Asis\Values\Tag;

/** Finds what the original code does with inputs that asis made up. */
final class Derived
{
    private const SPARE_BYTES = 64 << 20;

    /**
     * Runs inputs in one fork, up to the first that ends it. Returns a JSON list: an `outcome` and
     * `coverage` for each, or null where the code has no answer worth locking.
     *
     * @param array<string, mixed> $job
     */
    public static function answer(array $job, int $timeoutMs): string
    {
        [$ending, $reports] = Engine\isolate(static function () use ($job): void {
            $known = get_declared_classes();
            foreach ($job['inputs'] as $input) {
                ini_set('memory_limit', (string) (memory_get_usage(true) + self::SPARE_BYTES));
                Engine\allow($job['limitMs']);
                Engine\report(Worker::json(self::run($input)));
            }
            Engine\allow(0);
            Engine\report(serialize([array_diff(get_declared_classes(), $known), Outline::files()]));
        }, $timeoutMs);
        if ($ending === 'returned') {
            Worker::warmUp(...unserialize(array_pop($reports)));
        } else {
            $reports = [...Worker::before($ending, $reports), 'null'];
        }
        return '[' . implode(',', $reports) . ']';
    }

    /**
     * An engine error or a warning means that the code was not made for this input.
     *
     * @param array<string, mixed> $input
     * @return array<string, mixed>|null
     */
    private static function run(array $input): ?array
    {
        $observation = Decoder::observation($input);
        Engine\coverage();
        $replay = Replay::of($observation, trustsBuild: true);
        [[$coverage], $outcome] = [Engine\coverage(), $replay->outcome];
        $thrown = $outcome->ending === Outcome::THREW ? $outcome->nodes[Tag::target($outcome->value)]->label : '';
        if (Probe::obstacle($replay) !== null || $outcome->warnings !== [] || is_a($thrown, \Error::class, true)) {
            return null;
        }
        return ['coverage' => $coverage, 'outcome' => Encoder::outcome($outcome, $observation)];
    }
}
