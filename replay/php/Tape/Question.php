<?php

declare(strict_types=1);

namespace Asis\Tape;

use Asis\Values\Builder;
use Asis\Values\Hinted;
use Asis\Values\Node;
use Asis\Values\Snapshot;
use Asis\Values\Tag;

/** A call to the outside as one text, by which a live call is matched with a recorded one. */
final class Question
{
    public readonly string $text;

    /** The first handle that it mentions; 0 for none. */
    public int $handle = 0;

    /** @var array<int, int> The objects that have been written out, in order. */
    private array $met = [];

    /**
     * @param array<mixed> $arguments
     * @param array<int, Node> $nodes
     * @param array<int, mixed>|null $known The handles that came from the tape; null for all.
     */
    public function __construct(
        string $name,
        mixed $receiver,
        array $arguments,
        private array $nodes,
        private ?array $known = null,
    ) {
        // A constructor's object has no number yet.
        $subject = $receiver === null || str_ends_with($name, '::__construct') ? '' : $this->write($receiver) . ' ';
        $this->text = "$subject$name(" . implode(', ', array_map($this->write(...), $arguments)) . ')';
        [$this->nodes, $this->known] = [[], null];
    }

    /** @param list<mixed> $arguments */
    public static function live(string $name, ?object $receiver, array $arguments, Handles $handles): self
    {
        if (str_ends_with($name, '::__construct')) {
            $receiver = null;
        }
        if (!Doubles::original($receiver ?? $handles) && preg_match('/setopt|handler/', $name)) {
            $arguments = self::withoutCallables($arguments);
        }
        $snapshot = new Snapshot([], new Builder([]), false, $handles);
        [$receiver, $arguments] = [$snapshot->term($receiver), $snapshot->term($arguments)];
        return new self($name, $receiver, $arguments, $snapshot->nodes());
    }

    /** The recording does not look inside what a built-in will only call back. */
    private static function withoutCallables(mixed $value): mixed
    {
        return match (true) {
            is_array($value) => array_map(self::withoutCallables(...), $value),
            $value instanceof \UnitEnum || !is_object($value) => $value,
            $value instanceof \Closure || (new \ReflectionClass($value))->isUserDefined() => 'callable',
            default => $value,
        };
    }

    private function write(mixed $term): string
    {
        return match (true) {
            is_string($term) => '"' . addcslashes($term, '"\\') . '"',
            is_float($term) => sprintf('%.17h', $term) . 'f',
            is_array($term) => '[' . $this->entries($term) . ']',
            $term instanceof Hinted => $this->write($term->entries),
            !$term instanceof Tag => var_export($term, true),
            $term->kind === Tag::SEE => $this->node((int) $term->name),
            default => (string) $term->name,
        };
    }

    /** @param array<mixed> $terms */
    private function entries(array $terms): string
    {
        [$texts, $isList] = [[], array_is_list($terms)];
        foreach ($terms as $key => $term) {
            if ($term !== Tag::of(Tag::UNSET)) {
                $texts[] = ($isList ? '' : $this->write($key) . ' => ') . $this->write($term);
            }
        }
        return implode(', ', $texts);
    }

    private function node(int $id): string
    {
        $node = $this->nodes[$id];
        $number = $node->kind === Node::OPAQUE ? $node->state['handle'] ?? null : null;
        if ($number !== null && ($this->known === null || isset($this->known[$number]))) {
            $this->handle = $this->handle ?: $number;
            return "#$number";
        }
        if (isset($this->met[$id])) {
            return "@{$this->met[$id]}";
        }
        if ($node->kind === Node::REFERENCE) {
            $this->met[$id] = 0;
            $text = $this->write($node->state['value']);
            unset($this->met[$id]);
            return $text;
        }
        $this->met[$id] = count(array_filter($this->met)) + 1;
        $fields = array_diff_key($node->state, ['handle' => true, 'rules' => true]) + $node->properties;
        ksort($fields, SORT_STRING);
        return $node->label . '{' . $this->entries($fields) . '}';
    }
}
