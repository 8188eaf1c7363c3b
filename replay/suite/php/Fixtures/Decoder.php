<?php

declare(strict_types=1);

namespace Asis\Fixtures;

use Asis\Runtime\ProjectRoot;
use Asis\Values\ArrayWithState;
use Asis\Values\Node;
use Asis\Values\Omissions;
use Asis\Values\Tag;

/** Reads observations from the JSON that observations.schema.json describes. */
final class Decoder
{
    public const FORMATS = [1, 2, 3];
    public const JSON_DEPTH = 1 << 14;

    private const STATE_GROUPS = ['globals', 'statics', 'variables', 'constants'];
    private const KINDS = [Node::OBJECT, Node::CLOSURE, Node::REFERENCE, Node::OPAQUE];

    /** @var array<int, Node> */
    private array $nodes = [];

    /** Nodes without an "@id" count down from here. */
    private int $lastUnnamed = 0;

    private bool $sawPosition = false;

    /** @return array<mixed> */
    public static function json(string $text): array
    {
        $text = str_starts_with($text, "\u{feff}") ? substr($text, 3) : $text;
        return json_decode($text, true, self::JSON_DEPTH, JSON_THROW_ON_ERROR);
    }

    /** @param array<string, mixed> $entry */
    public static function observation(array $entry): Observation
    {
        if (!in_array($entry['format'] ?? null, self::FORMATS, true)) {
            $found = json_encode($entry['format'] ?? null);
            throw new \UnexpectedValueException(
                "This observation has format $found, which this code cannot read. Run `asis generate`.",
            );
        }
        // A request has a root of its own. Calls share the one at which the code was loaded.
        $outer = ProjectRoot::$seen;
        ProjectRoot::$seen = isset($entry['sapi']) ? ProjectRoot::seenFor($entry['root'] ?? null) : $outer;
        try {
            return self::call($entry);
        } finally {
            ProjectRoot::$seen = $outer;
        }
    }

    /**
     * An observation, or one exchange of its tape.
     *
     * @param array<string, mixed> $entry
     */
    public static function call(array $entry): Observation
    {
        $decoder = new self();
        $observation = $decoder->given($entry);
        $decoder->nodes = [];
        $observation->outcome = $decoder->outcome($entry, $observation, $observation->nodes);
        isset($entry['steps']) && $observation->steps = $decoder->steps($entry['steps']);
        return $observation;
    }

    /**
     * @param list<array<string, mixed>> $entries
     * @return list<Observation>
     */
    private function steps(array $entries): array
    {
        [$steps, $latest] = [[], []];
        foreach ($entries as $entry) {
            $this->nodes = [];
            $steps[] = $step = $this->given(['function' => $entry['call']] + $entry);
            foreach ($step->nodes as $id => $node) {
                $latest[$id] = $node->assignedTo($latest[$id] ?? null);
            }
            $this->nodes = [];
            $step->outcome = $this->outcome($entry, $step, $latest);
            foreach ($step->outcome->nodes as $id => $node) {
                $latest[$id] = $node;
            }
        }
        return $steps;
    }

    /** @param array<string, mixed> $entry */
    private function given(array $entry): Observation
    {
        $given = new Observation();
        $given->function = $this->term($entry['function'] ?? '');
        $given->class = $this->term($entry['class'] ?? null);
        $given->receiver = $this->term($entry['this'] ?? null);
        $given->input = $this->entries($entry['input'] ?? []);
        $given->named = isset($entry['named']) ? $this->entries($entry['named']) : [];
        $given->viaParent = $entry['viaParent'] ?? false;
        $given->strictTypes = $entry['strictTypes'] ?? false;
        $given->sends = isset($entry['sends']) ? $this->term($entry['sends']) : null;
        isset($entry['state']) && $this->state($entry['state'], $given);
        $given->isDiscarded = $entry['discarded'] ?? false;
        $given->isSealed = isset($entry['sealed']);
        $given->tape = $entry['tape'] ?? [];
        $given->sapi = $entry['sapi'] ?? null;
        $given->root = $entry['root'] ?? null;
        $given->released = $entry['released'] ?? [];
        $given->gaps = $entry['incomplete'] ?? [];
        isset($entry['objects']) && $this->table($entry['objects']);
        $given->nodes = $this->nodes;
        $given->hasOmissions = $given->generated !== [] || Omissions::existIn($this->nodes);
        return $given;
    }

    /** @param array<string, array<mixed>> $groups */
    private function state(array $groups, Observation $given): void
    {
        $state = array_map($this->entries(...), $groups);
        $given->settings = $state['ini'] ?? [];
        $given->hidden = $state['hidden'] ?? [];
        $given->destructors = $state['destructors'] ?? [];
        $given->objectIds = $state['objectIds'] ?? [];
        $given->handles = $state['handles'] ?? [];
        $given->doubles = $state['doubles'] ?? [];
        $given->generated = $state['generated'] ?? [];
        $given->standIns = $state['standIns'] ?? [];
        $given->pinned = $state['pinned'] ?? [];
        $given->files = $state['files'] ?? [];
        $given->classes = $state['classes'] ?? [];
        $given->declarations = $state['declarations'] ?? [];
        $given->php = $state['php'] ?? [];
        $given->state = array_intersect_key($state, array_flip(self::STATE_GROUPS));
    }

    /**
     * @param array<string, mixed> $entry
     * @param array<int, Node> $before The nodes that it may change.
     */
    private function outcome(array $entry, Observation $given, array $before): Outcome
    {
        $outcome = new Outcome();
        [$outcome->ending, $value] = match (true) {
            isset($entry['thrown']) => [Outcome::THREW, $entry['thrown']],
            isset($entry['exit']) => [Outcome::EXITED, $entry['exit']],
            isset($entry['fatal']) => [Outcome::FATAL, $entry['fatal']],
            isset($entry['suspended']) => [Outcome::SUSPENDED, null],
            default => [Outcome::RETURNED, $entry['output'] ?? null],
        };
        $outcome->value = $this->term($value);
        // Most outcomes are those of a tape's exchanges, which have none of these.
        isset($entry['yields']) && $outcome->yields = $this->entries($entry['yields']);
        isset($entry['printed']) && $outcome->printed = $this->term($entry['printed']);
        isset($entry['warnings']) && $outcome->warnings = $this->entries($entry['warnings']);
        isset($entry['stateChanges']) && $outcome->state = array_map($this->entries(...), $entry['stateChanges']);
        isset($entry['created']) && $this->table($entry['created']);
        $this->sawPosition = false;
        foreach ($entry['changes'] ?? [] as $id => $change) {
            $this->nodes[$id] = $this->node($change, $before[$id]);
        }
        $given->withPositions = $this->sawPosition;
        $outcome->nodes = $this->nodes;
        return $outcome;
    }

    /** @param array<int, array<mixed>> $definitions */
    private function table(array $definitions): void
    {
        foreach ($definitions as $id => $definition) {
            $this->nodes[$id] = $this->node($definition);
        }
    }

    private function term(mixed $json): mixed
    {
        if (!\is_array($json)) {
            return $json;
        }
        if (isset($json['@see'])) {
            return Tag::of(Tag::SEE, $json['@see']);
        }
        if (array_is_list($json)) {
            return $this->entries($json);
        }
        if (self::kind($json) !== null) {
            $id = $json['@id'] ?? --$this->lastUnnamed;
            $this->nodes[$id] = $this->node($json);
            return Tag::of(Tag::SEE, $id);
        }
        $this->sawPosition = $this->sawPosition || isset($json['@position']);
        return match (true) {
            isset($json['@text']) => Text::unescape($json['@text']),
            isset($json[Tag::FLOAT]) => Tag::of(Tag::FLOAT, $json[Tag::FLOAT]),
            isset($json[Tag::ENUM]) => Tag::of(Tag::ENUM, $this->term($json[Tag::ENUM])),
            isset($json[Tag::UNSET]) => Tag::of(Tag::UNSET),
            isset($json['@array']) => new ArrayWithState(
                $this->entries($json['@array']),
                $json['@next'] ?? null,
                $json['@position'] ?? 0,
            ),
            default => $this->entries($json),
        };
    }

    /**
     * @param array<mixed> $json
     * @return array<mixed>
     */
    private function entries(array $json): array
    {
        $terms = [];
        foreach ($json as $key => $value) {
            if (\is_string($key) && str_starts_with($key, '@text:')) {
                $key = Text::unescape(substr($key, strlen('@text:')));
            }
            $terms[$key] = \is_array($value) ? $this->term($value) : $value;
        }
        return $terms;
    }

    /** @param array<mixed> $json */
    private static function kind(array $json): ?string
    {
        foreach (self::KINDS as $kind) {
            if (\array_key_exists($kind, $json)) {
                return $kind;
            }
        }
        return null;
    }

    /**
     * A definition, or else the fields that changed in `$before`.
     *
     * @param array<mixed> $json
     */
    private function node(array $json, ?Node $before = null): Node
    {
        $kind = self::kind($json);
        if ($kind === Node::REFERENCE) {
            return new Node($kind, '', ['value' => $this->term($json[$kind])]);
        }
        $state = $properties = [];
        foreach ($json as $key => $value) {
            if (!str_starts_with((string) $key, '@') || str_starts_with($key, '@text:')) {
                $properties[$key] = $value;
            } elseif ($key !== $kind && $key !== '@id') {
                $state[substr($key, 1)] = $value;
            }
        }
        [$state, $properties] = [$this->entries($state), $this->entries($properties)];
        if ($kind !== null) {
            return new Node($kind, $this->term($json[$kind]), $state, $properties);
        }
        $properties = array_replace($before->properties, $properties);
        return new Node($before->kind, $before->label, array_replace($before->state, $state), $properties);
    }
}
