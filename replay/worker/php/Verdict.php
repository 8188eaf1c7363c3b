<?php

declare(strict_types=1);

namespace Asis\Probe;

use Asis\Calls\OutcomeComparator;
use Asis\Calls\Replay;
use Asis\Failures\Display;
use Asis\Fixtures\Observation;
use Asis\Fixtures\Outcome;
use Asis\Runtime\ProjectRoot;
use Asis\Values\Node;

/** What a test would say of one locked observation, in parts that a report can lay out. */
final class Verdict
{
    /** How far a generator is followed past the steps that were locked. */
    private const FURTHER_STEPS = 4096;

    /** @return array{failure?: array<string, mixed>} */
    public static function of(Observation $observation): array
    {
        if ($observation->gaps !== []) {
            return ['failure' => self::failure('unusable', 'the observation is incomplete. Run `asis generate`')];
        }
        return self::judged($observation, Replay::of($observation));
    }

    /** @return array<string, mixed> The same, with today's `outcome` if that can be locked. */
    public static function adopting(Observation $observation): array
    {
        $locked = $observation->sends;
        if ($locked !== null && $observation->outcome->ending !== Outcome::SUSPENDED) {
            $observation->sends = [...$locked, ...array_fill(0, self::FURTHER_STEPS, null)];
        }
        $replay = Replay::of($observation);
        [$verdict, $actual] = [self::judged($observation, $replay), $replay->outcome];
        $isOpaque = static fn (Node $node): bool => $node->kind === Node::OPAQUE && $node->state === [];
        if (
            ($verdict['failure']['kind'] ?? null) !== 'changed'
            || array_filter(array_diff_key($actual->nodes, $observation->nodes), $isOpaque) !== []
            || ($observation->outcome->ending === Outcome::FATAL && $observation->sapi === null)
        ) {
            return $verdict;
        }
        if ($locked !== null) {
            $steps = count($actual->yields) - ($actual->ending === Outcome::SUSPENDED ? 1 : 0);
            $observation->sends = array_slice($observation->sends, 0, $steps);
        }
        return $verdict + ['outcome' => Encoder::outcome($actual, $observation)];
    }

    /**
     * @param list<array{path: string, before: string, after: string}> $differences
     * @return array<string, mixed>
     */
    public static function failure(string $kind, string $message, array $differences = []): array
    {
        $clean = static fn (string $text): string => Display::forTerminal(ProjectRoot::relative($text));
        $differences = array_map(static fn (array $parts): array => array_map($clean, $parts), $differences);
        return ['kind' => $kind, 'message' => $clean($message), 'differences' => $differences];
    }

    public static function describe(\Throwable $thrown): string
    {
        $isOwn = str_starts_with($thrown->getFile(), dirname(__DIR__));
        return $thrown->getMessage() . ($isOwn ? '' : " in {$thrown->getFile()} on line {$thrown->getLine()}");
    }

    /** @return array{failure?: array<string, mixed>} */
    private static function judged(Observation $observation, Replay $replay): array
    {
        $lines = OutcomeComparator::differences($observation, $replay);
        if ($lines === []) {
            return [];
        }
        $tape = [];
        if ($replay->departure !== null) {
            [$before, $after] = [$replay->departure->before, $replay->departure->after];
            $tape[] = ['path' => 'the call to the outside', 'before' => $before, 'after' => $after];
        }
        if ($replay->stopped !== null) {
            return ['failure' => self::failure('outside-call', $lines[0], $tape)];
        }
        if ($replay->setupFailure !== null) {
            return ['failure' => self::failure($replay->setupFailure->kind->value, $replay->setupFailure->message)];
        }
        $differences = [...$tape, ...OutcomeComparator::comparison($observation, $replay->outcome)->parts];
        $leaks = implode(', ', $replay->leaks);
        return ['failure' => match (true) {
            $leaks !== '' => self::failure('new-state', "it now changes $leaks", $differences),
            $tape !== [] => self::failure('dropped-effect', '', $differences),
            default => self::failure('changed', '', $differences),
        }];
    }
}
