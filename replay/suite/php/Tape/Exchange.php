<?php

declare(strict_types=1);

namespace Asis\Tape;

use Asis\Engine;
use Asis\Fixtures\Decoder;
use Asis\Fixtures\Observation;
use Asis\Fixtures\Outcome;
use Asis\Runtime\Builtin;
use Asis\Runtime\ErrorLevels;
use Asis\Values\Builder;
use Asis\Values\Dates;
use Asis\Values\Handles;
use Asis\Values\Insides;
use Asis\Values\Node;
use Asis\Values\Properties;
use Asis\Values\Tag;

/** One recorded call to the outside, and the means to give its answer again. */
final class Exchange
{
    public const READ = 'read';
    public const FETCH = 'fetch';
    public const EFFECT = 'effect';
    public const HASH = 'hash';
    public const DOUBLE = 'double';
    public const CALLBACK = 'callback';

    private const KINDS = [self::READ, self::FETCH, self::EFFECT, self::HASH, self::DOUBLE, self::CALLBACK];

    public readonly string $kind;
    public readonly Observation $call;
    public readonly CallKey $key;

    /** @var array<int, true> The handles that its answer brings into being. */
    public array $made = [];

    /** @var list<int> The handles on whose position and settings it depends. */
    public readonly array $followed;

    /** Whether it also sets the variables that it left as they were, since today they may hold anything. */
    public bool $rewritesAll = false;

    /** How often its handle had been made or fetched from. */
    public int $earlierMoves = 0;

    /** Its index in the tape as that is stored. */
    public readonly int $place;

    /** How many times the built-in called the code back. */
    public readonly int $callbacks;

    /**
     * @param array<string, mixed> $json
     * @param array<int, true> $known The handles that the tape has met before it.
     */
    public function __construct(array $json, public readonly int $position, array $known)
    {
        $this->kind = current(array_intersect(self::KINDS, array_keys($json)))
            ?: throw new \UnexpectedValueException("Exchange $position of the tape is of no known kind.");
        $this->call = $call = Decoder::call(['function' => $json[$this->kind]] + $json);
        [$name, $isCallback] = [$call->function, $this->kind === self::CALLBACK];
        $this->key = new CallKey($name, $call->receiver, $call->input, $call->hidden, $call->nodes, $known);
        $this->followed = !$isCallback && Builtin::has($name, 'follows-handle') ? $this->key->handles : [];
        [$this->callbacks, $this->place] = [$json['callbacks'] ?? 0, $json['place'] ?? $position];
        if ($call->outcome->nodes !== []) {
            $this->made = array_diff_key(self::handlesOf($call->outcome->nodes), self::handlesOf($call->nodes));
        }
        if ($isCallback) {
            $this->made = array_diff_key(self::handlesOf($call->nodes), $known);
        } elseif (Builtin::has($name, 'finds-objects')) {
            $this->made = array_diff_key($this->made, $known);
        } elseif ($call->receiver !== null && Builtin::constructs($name)) {
            $this->made += self::handlesOf([$call->nodes[Tag::target($call->receiver)]]);
        }
    }

    /**
     * @param array<Node> $nodes
     * @return array<int, true>
     */
    private static function handlesOf(array $nodes): array
    {
        return array_fill_keys(array_column(array_column($nodes, 'state'), 'handle'), true);
    }

    /**
     * Of a callback: a copy of its object if the built-in made that, and its arguments.
     *
     * @param array<int, true> $renewed The handles that the built-in is making.
     * @return array{?object, list<mixed>}
     */
    public function operands(Handles $handles, array $renewed): array
    {
        $handles->renewed = $renewed;
        $builder = new Builder($this->call->nodes, $handles);
        [$receiver, $arguments] = $builder->build([$this->call->receiver, $this->call->input]);
        array_map(Engine\disarm(...), array_filter($builder->built, is_object(...)));
        return [$receiver, array_values($arguments)];
    }

    /** Whether the built-in ran code of the program's, or would have if there had been any. */
    public function mayCallBack(): bool
    {
        return $this->callbacks > 0 || isset($this->call->outcome->state['hidden']['without']);
    }

    /**
     * Writes the results that go through references, and gives the rest in the extension's form.
     *
     * @param list<mixed> $arguments
     * @param ?object $target What a fetch fills in place of a new object.
     * @return array<string, mixed>
     */
    public function answer(Handles $handles, ?object $receiver, array $arguments, ?object $target = null): array
    {
        [$call, $outcome] = [$this->call, $this->call->outcome];
        $changed = [];
        $setsAll = $this->rewritesAll || Builtin::has($call->function, 'sets-references');
        $written = $outcome->nodes + ($setsAll ? $call->nodes : []);
        foreach (array_values($call->input) as $position => $term) {
            $node = $written[Tag::target($term) ?? ''] ?? null;
            if ($node?->kind === Node::REFERENCE) {
                $changed[$position] = $node->state['value'];
            } elseif ($node !== null && Insides::areIn($node) && ($arguments[$position] ?? 0) instanceof \HashContext) {
                isset($outcome->nodes[Tag::target($term)]) && Engine\set_inside($arguments[$position], $node->state);
            }
        }
        // A collaborator may well return the same object twice.
        $handles->renewed = $this->kind === self::DOUBLE ? [] : $this->made;
        $builder = new Builder($outcome->nodes + $call->nodes, $handles);
        if ($target !== null && ($id = Tag::target($call->hidden['target'] ?? null)) !== null) {
            $this->fill($builder->built[$id] = $target, $id);
        }
        [$value, $changed, $state] = $builder->build([$outcome->value, $changed, $outcome->state]);
        foreach ($changed as $position => $result) {
            $arguments[$position] = $result;
        }
        if (array_key_exists('_SESSION', $outcome->state['globals'] ?? [])) {
            $_SESSION = $state['globals']['_SESSION'];
        }
        $constructs = $receiver !== null && Builtin::constructs($call->function);
        if ($constructs && $outcome->ending !== Outcome::THREW) {
            $receiver instanceof \DateTimeInterface
                ? Dates::adopt($receiver, $value)
                : $handles->bind((int) array_key_last($this->made), $receiver);
            $value = null;
        }
        if (Builtin::has($call->function, 'closes') && is_resource($arguments[0] ?? null)) {
            Engine\close_stream($arguments[0]);
        }
        return [
            $outcome->ending === Outcome::THREW ? 'throws' : 'gives' => $value,
            'hidden' => $state['hidden'] ?? null,
            'prints' => $outcome->printed,
            'warnings' => array_map(self::warning(...), $outcome->warnings),
        ] + ($state['locals'] ?? []);
    }

    /** Assigns the columns: the plain values that have changed. The rest of the object is the code's. */
    private function fill(object $target, int $id): void
    {
        $before = $this->call->nodes[$id]->properties;
        foreach ($this->call->outcome->nodes[$id]->properties ?? [] as $name => $term) {
            if (is_scalar($term ?? '') && (!array_key_exists($name, $before) || $before[$name] !== $term)) {
                Properties::of($target::class)->set($target, $name, $term);
            }
        }
    }

    /** @return array{level: int, message: string} */
    private static function warning(string $warning): array
    {
        [$level, $message] = explode(': ', $warning, 2);
        return ['level' => array_search($level, ErrorLevels::NAMES, true) ?: E_WARNING, 'message' => $message];
    }
}
