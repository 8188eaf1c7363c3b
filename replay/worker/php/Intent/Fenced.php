<?php

declare(strict_types=1);

namespace Asis\Worker\Intent;

use Asis\Fixtures\Decoder;
use Asis\Runtime\Fence;
use Asis\Runtime\Monitor;
use Asis\Worker\Protocol\Fork;
use Asis\Worker\Protocol\Json;

/** The jobs of `asis rules` and `asis import`. Each has a fork of its own, fenced from start to end. */
final class Fenced
{
    public static function name(string $function): Json
    {
        return self::reply(static fn (): string => (new Callee($function))->name);
    }

    /** @param array<string, mixed> $written */
    public static function adopt(string $function, array $written, ?string $receiver): Json
    {
        return self::reply(static fn (): array => Adoption::of(new Callee($function), $written, $receiver));
    }

    /** @param array<string, mixed> $rule */
    public static function outline(array $rule): Json
    {
        return self::reply(static fn (): array => (new Rule($rule))->outline());
    }

    /** @param array<string, mixed> $rule */
    public static function example(array $rule, int $index): Json
    {
        return self::reply(static fn (): array => (new Rule($rule))->tryExample($index));
    }

    /**
     * @param array<string, mixed> $rule
     * @param array<string, mixed> $observation
     */
    public static function observation(array $rule, array $observation, bool $isToday): Json
    {
        return self::reply(static fn (): array => (new Rule($rule))->tryObservation($observation, $isToday));
    }

    /** @param array<string, mixed> $story */
    public static function lastStep(array $story): Json
    {
        return self::reply(static fn (): array => LastStep::of(Decoder::observation($story))->fields());
    }

    private static function reply(\Closure $work): Json
    {
        $fork = Fork::run(static function () use ($work): void {
            $reply = null;
            $monitor = new Monitor();
            Fence::load(static function () use ($work, &$reply): void {
                try {
                    $reply = ['done' => $work()];
                } catch (\Throwable $mistake) {
                    $reply = ['mistake' => [Rule::$line, $mistake->getMessage()]];
                }
            });
            $monitor->finish();
            $stopped = Fence::stopped();
            $why = $stopped === null ? 'making its values exits' : "making its values calls the outside, $stopped";
            Fork::report(Json::of($reply ?? ['mistake' => [Rule::$line, $why]]));
        });
        return $fork->hasReturned() ? $fork->reports[0] : Json::of(['failed' => $fork->failure()]);
    }
}
