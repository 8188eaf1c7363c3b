<?php

declare(strict_types=1);

namespace Asis\Worker\Protocol;

use Asis\Calls\GlobalState;
use Asis\Fixtures\Observation;
use Asis\Fixtures\Outcome;
use Asis\Fixtures\Text;
use Asis\Values\ArrayWithState;
use Asis\Values\Node;
use Asis\Values\Tag;
use Asis\Values\Untraced;

/** Writes a replayed outcome as the fields of an observation, with every node in a table. */
final class Encoder
{
    /** @return array<string, mixed> */
    public static function outcome(Outcome $outcome, Observation $given): array
    {
        if ($given->steps !== []) {
            $whole = self::term(['warnings' => $outcome->warnings, 'printed' => $outcome->printed]);
            return ['steps' => self::retold($outcome, $given)] + $whole;
        }
        $fields = self::ending($outcome, $outcome->nodes);
        $changes = $created = [];
        foreach ($outcome->nodes as $id => $node) {
            $before = $given->nodes[$id] ?? null;
            if ($before === null) {
                $created[$id] = self::node($node) + self::entries(Untraced::uninitialised($node));
            } elseif ($node->state !== $before->state || $node->properties !== $before->properties) {
                $changes[$id] = self::node($node, $before);
            }
        }
        $state = [];
        foreach ($outcome->state as $group => $items) {
            $isChanged = static fn (mixed $term, int|string $name): bool
                => $group === 'ini' || $term !== GlobalState::given($given, $group, $name);
            $state[$group] = (object) self::entries(array_filter($items, $isChanged, ARRAY_FILTER_USE_BOTH));
        }
        return $fields + [
            'stateChanges' => (object) $state,
            'sends' => self::term($given->sends),
            'yields' => self::term($outcome->yields),
            'changes' => (object) $changes,
            'created' => (object) $created,
            'printed' => self::term($outcome->printed),
            'warnings' => self::term($outcome->warnings),
        ];
    }

    /**
     * @param array<int, Node> $nodes
     * @return array<string, mixed>
     */
    private static function ending(Outcome $outcome, array $nodes): array
    {
        $value = self::term($outcome->value);
        return match ($outcome->ending) {
            Outcome::RETURNED => ['output' => $value],
            Outcome::THREW => [
                'exception' => self::term($nodes[Tag::target($outcome->value)]->label),
                'thrown' => $value,
            ],
            Outcome::EXITED => ['exit' => $value],
            Outcome::FATAL => ['fatal' => $value],
            Outcome::SUSPENDED => ['suspended' => true],
        };
    }

    /** @return array<string, mixed> What a step of a story is given. */
    public static function given(Observation $step): array
    {
        $state = $step->state + ['ini' => $step->settings, 'declarations' => $step->declarations];
        return array_filter([
            'call' => self::term($step->function),
            'class' => self::term($step->class),
            'this' => self::term($step->receiver),
            'strictTypes' => $step->strictTypes,
            'input' => (object) self::entries($step->input),
            'named' => $step->named,
            'state' => self::groups(array_filter($state)),
            'objects' => (object) array_map(self::node(...), $step->nodes),
            'discarded' => $step->isDiscarded,
        ]);
    }

    /**
     * @param array<int, Node> $known The story's nodes before the step, which become those after it.
     * @return array<string, mixed>
     */
    public static function stepOutcome(Outcome $outcome, array &$known): array
    {
        $changes = $created = [];
        foreach ($outcome->nodes as $id => $node) {
            [$before, $known[$id]] = [$known[$id] ?? null, $node];
            if ($before === null) {
                $created[$id] = self::node($node);
            } elseif ($node->isAssignableTo($before)) {
                $changes[$id] = (object) self::entries(self::differing($before->properties, $node->properties));
            } else {
                $changes[$id] = self::node($node);
            }
        }
        return self::ending($outcome, $known) + [
            'changes' => (object) $changes,
            'stateChanges' => self::groups($outcome->state),
            'created' => (object) $created,
            'printed' => self::term($outcome->printed),
        ];
    }

    /** @param array<string, array<mixed>> $state */
    private static function groups(array $state): object
    {
        return (object) array_map(static fn (array $it): object => (object) self::entries($it), $state);
    }

    /** @return list<array<string, mixed>> Today's outcome of each step. */
    private static function retold(Outcome $outcome, Observation $story): array
    {
        [$steps, $known] = [[], []];
        foreach ($outcome->steps as $position => $today) {
            foreach (($step = $story->steps[$position])->nodes as $id => $node) {
                $known[$id] = $node->assignedTo($known[$id] ?? null);
            }
            $steps[] = self::given($step) + self::stepOutcome($today, $known);
        }
        return $steps;
    }

    /**
     * @param array<mixed> $before
     * @param array<mixed> $after
     * @return array<mixed>
     */
    public static function differing(array $before, array $after): array
    {
        $differs = static fn (mixed $term, int|string $name): bool
            => !\array_key_exists($name, $before) || $before[$name] !== $term;
        return array_filter($after, $differs, ARRAY_FILTER_USE_BOTH);
    }

    public static function term(mixed $term): mixed
    {
        return match (true) {
            \is_string($term) => ($escaped = Text::escape($term)) === null ? $term : ['@text' => $escaped],
            \is_array($term) => self::entries($term),
            $term instanceof ArrayWithState
                => ['@array' => self::entries($term->entries), '@position' => $term->position],
            $term instanceof Tag => [$term->kind => $term->kind === Tag::UNSET ? true : self::term($term->name)],
            default => $term,
        };
    }

    /**
     * @param array<mixed> $terms
     * @return array<mixed>
     */
    private static function entries(array $terms): array
    {
        $json = [];
        foreach ($terms as $key => $term) {
            $escaped = \is_string($key) ? Text::escape($key, str_starts_with($key, '@')) : null;
            $json[$escaped === null ? $key : "@text:$escaped"] = self::term($term);
        }
        return $json;
    }

    /** @return array<mixed> */
    private static function node(Node $node, ?Node $before = null): array
    {
        if ($node->kind === Node::REFERENCE) {
            return [$node->kind => self::term($node->state['value'])];
        }
        $json = [$node->kind => self::term($node->label)];
        // A snapshot cannot tell an unset property from a missing one.
        $unset = array_fill_keys(array_keys($before->properties ?? [], Tag::of(Tag::UNSET), true), Tag::of(Tag::UNSET));
        foreach ($node->state as $name => $term) {
            $json["@$name"] = self::term($term);
        }
        return $json + self::entries($node->properties + $unset);
    }
}
