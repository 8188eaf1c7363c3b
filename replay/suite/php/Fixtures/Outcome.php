<?php

declare(strict_types=1);

namespace Asis\Fixtures;

use Asis\Values\Node;

/** What came of a call, as recorded or as replayed. Values are terms. */
final class Outcome
{
    public const RETURNED = 'a return';
    public const THREW = 'an exception';
    public const EXITED = 'exit';
    public const FATAL = 'a fatal error';
    public const SUSPENDED = 'a generator that has not finished';

    public string $ending = self::RETURNED;

    /** The return value, the exception, the exit status or the fatal error's message. */
    public mixed $value = null;

    /** @var list<array{mixed, mixed}> */
    public array $yields = [];

    public string $printed = '';

    /** @var list<string> Such as "E_WARNING: Undefined array key 3". */
    public array $warnings = [];

    /** @var array<string, array<string, mixed>> Global state by group and name, as the call left it. */
    public array $state = [];

    /** @var array<int, Node> New nodes, and given ones as the call left them. */
    public array $nodes = [];

    /** @var array<int, list<array<mixed>>> Of a story: by step, the arguments of Comparison::differ(). */
    public array $differences = [];

    /** @var list<self> Of a story that was retold: each step's outcome, with the nodes that it made or changed. */
    public array $steps = [];
}
