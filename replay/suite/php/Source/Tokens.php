<?php

declare(strict_types=1);

namespace Asis\Source;

/** The significant tokens of a PHP file, with their brackets paired. */
final class Tokens
{
    private const OPENERS = [40, 91, 123, T_CURLY_OPEN, T_DOLLAR_OPEN_CURLY_BRACES, T_ATTRIBUTE];
    private const CLOSERS = [41, 93, 125];

    /** @var list<\PhpToken> */
    public readonly array $all;

    /** @var array<int, int> The index of each bracket's partner. */
    private array $partners = [];

    public function __construct(private readonly string $source)
    {
        $all = $open = [];
        // TOKEN_PARSE turns keywords that are used as names into names.
        foreach (\PhpToken::tokenize($source, TOKEN_PARSE) as $token) {
            if ($token->isIgnorable()) {
                continue;
            }
            if (in_array($token->id, self::OPENERS, true)) {
                $open[] = count($all);
            } elseif (in_array($token->id, self::CLOSERS, true)) {
                $this->partners[count($all)] = $opener = array_pop($open);
                $this->partners[$opener] = count($all);
            }
            $all[] = $token;
        }
        $this->all = $all;
    }

    /** Whether the token is one of the kinds: token constants or single characters. */
    public function is(int $index, int|string ...$kinds): bool
    {
        $id = $this->all[$index]->id ?? null;
        foreach ($kinds as $kind) {
            if ($id === (is_string($kind) ? ord($kind) : $kind)) {
                return true;
            }
        }
        return false;
    }

    public function partner(int $index): int
    {
        return $this->partners[$index] ?? $index;
    }

    /** The next token of one of the kinds that is not within brackets, or the last token. */
    public function find(int $index, int|string ...$kinds): int
    {
        while ($index < count($this->all) - 1 && !$this->is($index, ...$kinds)) {
            $index = max($index, $this->partner($index)) + 1;
        }
        return min($index, count($this->all) - 1);
    }

    /** The last token of the expression that starts at `$index`. */
    public function endOfExpression(int $index): int
    {
        for ($ternaries = 0; isset($this->all[$index]); $index = max($index, $this->partner($index)) + 1) {
            if ($this->is($index, T_FN, T_FUNCTION)) {
                $index = $this->find($index, T_DOUBLE_ARROW, '{');
            } elseif ($this->is($index, '?')) {
                $ternaries++;
            } elseif ($this->is($index, ',', ';', ')', ']', '}', T_CLOSE_TAG, T_AS)) {
                break;
            } elseif ($this->is($index, ':') && $ternaries-- === 0) {
                break;
            }
        }
        return $index - 1;
    }

    /** The source from one token to another, comments and line breaks included. */
    public function text(int $first, int $last): string
    {
        $start = $this->all[$first]->pos;
        return substr($this->source, $start, $this->all[$last]->pos + strlen($this->all[$last]->text) - $start);
    }

    /** The same on one line. */
    public function line(int $first, int $last): string
    {
        return implode(' ', array_slice($this->all, $first, $last - $first + 1));
    }

    /** @return list<string> The names of the variables between two tokens, each once. */
    public function variables(int $first, int $last): array
    {
        $names = [];
        for ($index = $first; $index <= $last; $index++) {
            if ($this->is($index, T_VARIABLE) && !$this->is($index - 1, T_DOUBLE_COLON)) {
                $names[] = substr($this->all[$index]->text, 1);
            }
        }
        return array_values(array_unique($names));
    }
}
