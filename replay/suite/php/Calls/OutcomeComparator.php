<?php

declare(strict_types=1);

namespace Asis\Calls;

use Asis\Failures\Display;
use Asis\Fixtures\Observation;
use Asis\Fixtures\Outcome;
use Asis\Values\Comparison;
use Asis\Values\Node;
use Asis\Values\Secrets;
use Asis\Values\Tag;
use Asis\Values\Untraced;

/** Compares a replayed call with its observation. */
final class OutcomeComparator
{
    /** @return list<string> Every way in which the replay differs from the whole outcome. */
    public static function differences(Observation $observation, Replay $replay): array
    {
        $departure = $replay->departure?->lines() ?? [];
        if ($replay->stopped !== null) {
            return ["unexpected outside call: $replay->stopped", ...$departure];
        }
        if ($replay->setupFailure !== null) {
            return ["cannot make the call: {$replay->setupFailure->message}"];
        }
        $leaks = array_map(static fn (string $what): string => "it now changes $what", $replay->leaks);
        $differences = $replay->isAsBefore ? [] : self::comparison($observation, $replay->outcome)->differences;
        return [...$departure, ...$differences, ...$leaks];
    }

    /** For a call that was made and ran to its end. */
    public static function comparison(Observation $observation, Outcome $actual): Comparison
    {
        // Most given nodes stay as they were. They are walked only for the path to a difference.
        [$nodes, $touched] = [$actual->nodes, []];
        foreach ($observation->nodes as $id => $given) {
            if (isset($nodes[$id]) && !isset($observation->outcome->nodes[$id]) && $given->isSameAs($nodes[$id])) {
                $nodes[$id] = $given;
            } else {
                $touched[] = $id;
            }
        }
        $quick = self::compared($observation, $actual, $nodes, $touched);
        return $quick->differences === [] || $nodes === $actual->nodes
            ? $quick
            : self::compared($observation, $actual, $actual->nodes, array_keys($observation->nodes));
    }

    /**
     * @param array<int, Node> $nodes The actual ones.
     * @param list<int> $given The given nodes to compare even if no path leads to them.
     */
    private static function compared(Observation $observation, Outcome $actual, array $nodes, array $given): Comparison
    {
        $expected = $observation->outcome;
        $comparison = new Comparison($observation->nodes, $expected->nodes, $nodes, true, $observation->withPositions);
        $comparison->pinned = $observation->pinned;
        foreach (array_merge(...$actual->differences) as $part) {
            $comparison->differ(...$part);
        }
        $comparison->compare($expected->yields, $actual->yields, 'yields');
        if (self::compareEndings($comparison, $expected, $actual) && $expected->ending !== Outcome::FATAL) {
            self::compareInput($comparison, $observation);
            self::compareState($comparison, $observation, $actual);
            $comparison->compare($expected->state['ini'] ?? [], $actual->state['ini'] ?? [], 'the changed settings');
            array_map($comparison->compareGiven(...), $given);
        }
        if (!$observation->standIns || !Secrets::match($observation->standIns, $expected->printed, $actual->printed)) {
            $comparison->compare($expected->printed, $actual->printed, 'printed');
        }
        $comparison->compare($expected->warnings, $actual->warnings, 'warnings');
        return $comparison;
    }

    /** Returns whether the call ended in the same way, whatever the value. */
    public static function compareEndings(Comparison $comparison, Outcome $expected, Outcome $actual): bool
    {
        if ($expected->ending === $actual->ending) {
            $paths = [Outcome::RETURNED => 'output', Outcome::THREW => 'exception'];
            $comparison->compare($expected->value, $actual->value, $paths[$expected->ending] ?? $expected->ending);
            return true;
        }
        $comparison->differ('the way it ends', self::ending($expected), self::ending($actual));
        return false;
    }

    public static function compareInput(Comparison $comparison, Observation $observation): void
    {
        foreach (['this' => $observation->receiver] + $observation->input as $name => $term) {
            $comparison->compare($term, $term, "\$$name");
        }
    }

    public static function compareState(Comparison $comparison, Observation $observation, Outcome $actual): void
    {
        foreach (array_diff_key($actual->state, ['ini' => true]) as $group => $items) {
            foreach ($items as $name => $term) {
                $path = ['globals' => "the global \$$name", 'constants' => "the constant $name"][$group] ?? $name;
                $expected = GlobalState::expected($observation, $group, $name);
                $given = GlobalState::given($observation, $group, $name);
                if ($group !== 'statics' || !Untraced::isStaticMemo($name, $given, $expected, $term)) {
                    $comparison->compare($expected, $term, $path);
                }
            }
        }
    }

    private static function ending(Outcome $outcome): string
    {
        $thrown = $outcome->ending === Outcome::THREW ? $outcome->nodes[Tag::target($outcome->value)] ?? null : null;
        $message = $thrown->properties['message'] ?? null;
        return is_string($message) ? "$thrown->label " . Display::quote($message) : $outcome->ending;
    }
}
