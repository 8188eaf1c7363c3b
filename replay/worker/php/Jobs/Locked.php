<?php

declare(strict_types=1);

namespace Asis\Worker\Jobs;

use Asis\Calls\OutcomeComparator;
use Asis\Calls\Replay;
use Asis\Failures\FailureKind;
use Asis\Fixtures\Observation;
use Asis\Fixtures\Outcome;
use Asis\Values\Insides;
use Asis\Values\Node;
use Asis\Values\Properties;
use Asis\Worker\Misfits\Misfit;
use Asis\Worker\Protocol\Encoder;
use Asis\Worker\Protocol\Failure;
use Asis\Worker\Protocol\Verdict;

/** What a test would say of one locked observation, in parts that a report can lay out. */
final class Locked
{
    /** How far a generator is followed past the steps that were locked. */
    private const FURTHER_STEPS = 4096;

    /** @param list<string> $gained See Misfit. */
    public static function verdict(Observation $observation, array $gained = []): Verdict
    {
        if ($observation->gaps !== []) {
            $advice = 'the observation is incomplete. Run `asis generate`';
            return new Verdict(new Failure(FailureKind::Unusable, $advice));
        }
        return new Verdict(self::failure($observation, Replay::of($observation), $gained)?->forReport());
    }

    /**
     * The same, with today's outcome if that can be locked.
     *
     * @param bool $isEdited Whether the code may have changed, so that the observation no longer fits it.
     * @param bool $always Whether it brings an outcome that holds too.
     */
    public static function adopting(Observation $observation, bool $isEdited = true, bool $always = false): Verdict
    {
        [$locked, $observation->isRetold] = [$observation->sends, true];
        if ($locked !== null && $observation->outcome->ending !== Outcome::SUSPENDED) {
            $observation->sends = [...$locked, ...array_fill(0, self::FURTHER_STEPS, null)];
        }
        $replay = Replay::of($observation);
        $failure = $isEdited ? self::failure($observation, $replay) : self::difference($observation, $replay);
        [$failure, $actual] = [$failure?->forReport(), $replay->outcome];
        $isOpaque = static fn (Node $node, int $id): bool
            => Insides::areUnknown($node, $observation->nodes[$id] ?? null);
        if (
            ($failure === null ? !$always : $failure->kind !== FailureKind::Changed)
            || array_filter($actual->nodes, $isOpaque, ARRAY_FILTER_USE_BOTH) !== []
            || ($observation->outcome->ending === Outcome::FATAL && $observation->sapi === null)
            || count($actual->steps) < count($observation->steps)
        ) {
            return new Verdict($failure);
        }
        if ($locked !== null) {
            $steps = count($actual->yields) - ($actual->ending === Outcome::SUSPENDED ? 1 : 0);
            $observation->sends = array_slice($observation->sends, 0, $steps);
        }
        return new Verdict($failure, outcome: Encoder::outcome($actual, $observation));
    }

    /** @param list<string> $gained */
    private static function failure(Observation $observation, Replay $replay, array $gained = []): ?Failure
    {
        $failure = self::difference($observation, $replay);
        if ($failure === null || $failure->kind === FailureKind::Missing) {
            return $failure;
        }
        $stumbles = Misfit::stumbles($observation, $replay->outcome);
        return Misfit::of($observation, $replay, $gained)
            ?? new Failure($failure->kind, $failure->message, $failure->differences, stumbles: $stumbles);
    }

    private static function difference(Observation $observation, Replay $replay): ?Failure
    {
        $lines = OutcomeComparator::differences($observation, $replay);
        if ($lines === []) {
            return null;
        }
        $tape = [];
        if ($replay->departure !== null) {
            [$before, $after] = [$replay->departure->before, $replay->departure->after];
            $tape[] = ['path' => 'the call to the outside', 'before' => $before, 'after' => $after];
        }
        if ($replay->stopped !== null) {
            return new Failure(FailureKind::OutsideCall, $lines[0], $tape);
        }
        if ($replay->setupFailure !== null) {
            return new Failure($replay->setupFailure->kind, $replay->setupFailure->message);
        }
        $comparison = OutcomeComparator::comparison($observation, $replay->outcome);
        $placed = static fn (array $part, ?array $place): array
            => class_exists($place[0] ?? '', false)
                ? $part + ['property' => Properties::of($place[0])->declaration($place[1])]
                : $part;
        $differences = [...$tape, ...array_map($placed, $comparison->parts, $comparison->places)];
        $leaks = implode(', ', $replay->leaks);
        return match (true) {
            $leaks !== '' => new Failure(FailureKind::NewState, "it now changes $leaks", $differences),
            $tape !== [] => new Failure(FailureKind::DroppedEffect, '', $differences),
            default => new Failure(FailureKind::Changed, '', $differences),
        };
    }
}
