<?php

declare(strict_types=1);

namespace Asis\Tape;

use Asis\Runtime\Builtin;
use Asis\Sql\Step;
use Asis\Values\ArrayWithState;
use Asis\Values\Builder;
use Asis\Values\Handles;
use Asis\Values\Insides;
use Asis\Values\Lazy;
use Asis\Values\Node;
use Asis\Values\Snapshot;
use Asis\Values\Tag;

/** A call to the outside as one text, by which a live call is matched with a recorded one. */
final class CallKey
{
    public readonly string $text;

    /** Null unless it is a call to a database. */
    public readonly ?Step $step;

    public readonly ?string $sql;

    /** @var list<string> Of a call to a database: each argument as the text has it. */
    public readonly array $arguments;

    /** The first handle that it mentions; 0 for none. */
    public int $handle = 0;

    /** @var list<int> Every handle that it mentions, with 0 for one that has no number. */
    public array $handles = [];

    /** @var array<string, string> What goes into the call besides its arguments, by name. */
    public array $hidden = [];

    /** Whether a handle is written with the properties that its subclass adds. */
    private readonly bool $looksInside;

    private readonly bool $isOfSignal;

    /** Whether what a reference holds is left out, since the built-in only writes to it. */
    private readonly bool $skipsReferences;

    /** @var array<int, int> The objects that have been written out, in order. */
    private array $met = [];

    /**
     * @param array<mixed> $arguments
     * @param array<string, mixed> $hidden
     * @param array<int, Node> $nodes
     * @param array<int, mixed>|null $known The handles that came from the tape; null for all.
     */
    public function __construct(
        public readonly string $name,
        mixed $receiver,
        array $arguments,
        array $hidden,
        private array $nodes,
        private ?array $known = null,
    ) {
        $this->step = Step::of($name);
        $this->sql = $this->step === null ? null : Step::sql($name, $arguments);
        $this->isOfSignal = $name === 'pcntl_signal';
        $this->looksInside = $name === Callbacks::RETURN;
        $this->skipsReferences = Builtin::has($name, 'sets-references');
        // A constructor's object has no number yet.
        $subject = $receiver === null || Builtin::constructs($name) ? '' : $this->write($receiver) . ' ';
        $written = array_map($this->write(...), $arguments);
        $this->text = "$subject$name(" . implode(', ', $written) . ')';
        $this->arguments = $this->step === null ? [] : array_values($written);
        $mentioned = [$this->handle, $this->handles];
        $hidden = array_map($this->write(...), $hidden);
        $this->hidden += $hidden;
        [$this->handle, $this->handles] = $mentioned;
        [$this->nodes, $this->known] = [[], null];
    }

    /**
     * @param list<mixed> $arguments
     * @param array<string, mixed> $hidden
     */
    public static function live(
        string $name,
        ?object $receiver,
        array $arguments,
        array $hidden,
        Handles $handles,
    ): self {
        if (Builtin::constructs($name)) {
            $receiver = null;
        }
        if (Builtin::has($name, 'hides-callables')) {
            $arguments = self::withoutCallables($arguments);
        }
        $snapshot = new Snapshot([], new Builder([]), false, $handles);
        [$receiver, $arguments, $hidden] = array_map($snapshot->term(...), [$receiver, $arguments, $hidden]);
        return new self($name, $receiver, $arguments, $hidden, $snapshot->nodes());
    }

    /** The text that it would have with other SQL. */
    public function withSql(string $sql): string
    {
        return str_replace($this->write($this->sql), $this->write($sql), $this->text);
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
            $term instanceof ArrayWithState => $this->write($term->entries),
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
        // A tape of format 2 has the handler of a signal whole.
        if ($this->isOfSignal && $node->kind !== Node::REFERENCE) {
            return $this->write('callable');
        }
        $number = $node->kind === Node::OPAQUE ? $node->state['handle'] ?? null : null;
        $isKnown = $number !== null && ($this->known === null || isset($this->known[$number]));
        if ($node->kind === Node::OPAQUE && !isset($node->state['options'])) {
            $this->handles[] = $isKnown ? $number : 0;
        }
        // A tape of format 2 has no insides, nor has any a built-in's receiver.
        if (Insides::areIn($node)) {
            $this->hidden['the insides ' . count($this->handles)] = $this->write(Insides::compared($node->state));
        }
        if ($isKnown) {
            $this->handle = $this->handle ?: $number;
        }
        if ($isKnown && !($this->looksInside && $node->properties !== [])) {
            return "#$number";
        }
        if (isset($this->met[$id])) {
            return "@{$this->met[$id]}";
        }
        if ($node->kind === Node::REFERENCE && $this->skipsReferences) {
            return '&';
        }
        if ($node->kind === Node::REFERENCE) {
            $this->met[$id] = 0;
            $text = $this->write($node->state['value']);
            unset($this->met[$id]);
            return $text;
        }
        $this->met[$id] = count(array_filter($this->met)) + 1;
        $fields = match (true) {
            Insides::areIn($node) => [],
            Lazy::covers($node) => Lazy::compared($node->state, false),
            default => array_diff_key($node->state, ['handle' => true, 'rules' => true, 'statics' => true]),
        } + $node->properties;
        ksort($fields, SORT_STRING);
        return $node->label . '{' . $this->entries($fields) . '}';
    }
}
