<?php

declare(strict_types=1);

namespace Asis\Fixtures;

use Asis\Values\Insides;
use Asis\Values\Node;

/** One entry of an observations.json. Values are terms. */
final class Observation
{
    public string $function;

    /** The class that a static method or `new` was called on. */
    public ?string $class = null;

    public mixed $receiver = null;

    /** @var array<mixed> By parameter name, or by position past the parameters. */
    public array $input = [];

    /** @var list<int|string> The arguments that were passed by name. */
    public array $named = [];

    public bool $viaParent = false;

    public bool $strictTypes = false;

    /** @var list<mixed>|null What a generator is resumed with; null if the call makes none. */
    public ?array $sends = null;

    /** @var array<string, string> */
    public array $settings = [];

    /** @var array<string, array<string, mixed>> Globals, statics and constants, by group and name. */
    public array $state = [];

    /** @var array<string, mixed> Of an exchange: what goes into it besides its arguments. */
    public array $hidden = [];

    /** @var list<string> Outside calls that destructors make once the call is over, which the fence must stop. */
    public array $destructors = [];

    /** @var array<int, mixed> The object for each id that the code asks for; null for a new one. */
    public array $objectIds = [];

    /** @var array<int, mixed> What the tape knows by each of its numbers. */
    public array $handles = [];

    /** @var array<string, list<string>> The classes that get doubles, with their parents and interfaces. */
    public array $doubles = [];

    /** @var array<string, list<string>> The same for the generated classes whose objects get stand-ins. */
    public array $generated = [];

    /** @var list<string> Stand-ins for secrets that the code brings along itself. */
    public array $standIns = [];

    /** @var array<int|string, string> By their stand-ins, the digests of such secrets that must not change. */
    public array $pinned = [];

    /** @var array<string, string|list<string>|true> By path: the world's text, or the command that makes the file. */
    public array $files = [];

    /** @var array<string, string> By name, the source of the generated classes that it has objects of. */
    public array $classes = [];

    public bool $isSealed = false;

    /** @var list<array<string, mixed>> The exchanges with the outside, as JSON. */
    public array $tape = [];

    /** What ran the entry script, if this is a whole request. */
    public ?string $sapi = null;

    /** Where the project lay in the recording, if the code must see it there. */
    public ?string $root = null;

    /** @var array<string, mixed> The recorded PHP's version, extensions, settings, environment and directory. */
    public array $php = [];

    /** @var array<int, Node> */
    public array $nodes = [];

    /** Whether any given object is stored without some of its properties. */
    public bool $hasOmissions = false;

    /** @var list<int> Given objects that the call destroys. */
    public array $released = [];

    /** Whether the internal pointers of arrays are compared. */
    public bool $withPositions = false;

    /** @var list<string> What the recording could not see. No test has any. */
    public array $gaps = [];

    /** @var list<self> Of a story: the calls that a driver made, whose nodes have the same ids throughout. */
    public array $steps = [];

    /** Of a step: whether the caller made no use of its result. */
    public bool $isDiscarded = false;

    /** @var array<string, string> Of a step: by name, the source of the driver's own functions and classes. */
    public array $declarations = [];

    /** Whether a story is to go on after a step that differs, and keep today's outcomes. */
    public bool $isRetold = false;

    /** What runs in the place of the entry script's file. */
    public ?string $source = null;

    public Outcome $outcome;

    public function needsExtension(): bool
    {
        $isDescribed = static fn (Node $node): bool
            => isset($node->state['statics']) || (Insides::areIn($node) && !isset($node->state['unknown']));
        $groups = $this->state + $this->outcome->state;
        $nodes = static fn (self $it): array => [...$it->nodes, ...$it->outcome->nodes];
        return $this->tape !== [] || $this->objectIds !== [] || $this->root !== null || $this->php !== []
            || $this->files !== [] || $this->classes !== []
            || $this->destructors !== [] || isset($groups['variables']) || isset($groups['constants'])
            || $this->hasOmissions || in_array($this->outcome->ending, [Outcome::EXITED, Outcome::FATAL], true)
            || array_filter(array_merge(...array_map($nodes, [$this, ...$this->steps])), $isDescribed) !== [];
    }

    /** @return list<int> The tape's numbers for what the caller has made. */
    public function givenHandles(): array
    {
        $ofStep = static fn (self $step): array => array_column(array_column($step->nodes, 'state'), 'handle');
        return array_merge(array_keys($this->handles), ...array_map($ofStep, $this->steps));
    }

    public function lacks(string ...$gaps): bool
    {
        return array_intersect($gaps, $this->gaps) !== [];
    }
}
