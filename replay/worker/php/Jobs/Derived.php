<?php

declare(strict_types=1);

namespace Asis\Worker\Jobs;

use Asis\Calls\Replay;
use Asis\Engine;
use Asis\Fixtures\Decoder;
use Asis\Fixtures\Outcome;
use Asis\Values\Tag;
use Asis\Worker\Protocol\Encoder;
use Asis\Worker\Protocol\Failure;
use Asis\Worker\Protocol\Fork;
use Asis\Worker\Protocol\Json;
use Asis\Worker\Protocol\Verdict;

/** Finds what the original code does with inputs that asis made up. */
final class Derived
{
    private const SPARE_BYTES = 64 << 20;

    /**
     * Runs inputs in one fork, up to the first that ends it.
     *
     * @param list<array<string, mixed>> $inputs
     * @return list<Json>
     */
    public static function all(array $inputs, int $limitMs): array
    {
        return Fork::run(static function () use ($inputs, $limitMs): void {
            foreach ($inputs as $input) {
                ini_set('memory_limit', (string) (memory_get_usage(true) + self::SPARE_BYTES));
                Engine\allow($limitMs);
                self::run($input)->report();
            }
            Engine\allow(0);
        }, warmsUp: true)->verdicts();
    }

    /**
     * An engine error or a warning means that the code was not made for this input.
     *
     * @param array<string, mixed> $input
     */
    private static function run(array $input): Verdict
    {
        $observation = Decoder::observation($input);
        Engine\coverage();
        $replay = Replay::of($observation, trustsBuild: true);
        [[$coverage], $outcome] = [Engine\coverage(), $replay->outcome];
        $thrown = $outcome->ending === Outcome::THREW ? $outcome->nodes[Tag::target($outcome->value)]->label : '';
        if (Failure::obstacle($replay) !== null || $outcome->warnings !== [] || is_a($thrown, \Error::class, true)) {
            return new Verdict();
        }
        return new Verdict(null, $coverage, Encoder::outcome($outcome, $observation));
    }
}
