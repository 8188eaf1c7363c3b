<?php

declare(strict_types=1);

namespace Asis\Sql;

/** A text of SQL, as far as it takes to compare two. Whatever is in doubt counts as it stands. */
final class Query
{
    private const BEFORE_TABLES = ['FROM', 'INTO', 'JOIN', 'REFERENCES', 'TABLE', 'UPDATE'];
    private const AFTER_COLUMNS = [
        ',', ')', ';', 'FROM', 'INTO', 'UNION', 'EXCEPT', 'INTERSECT', 'WHERE', 'ORDER', 'LIMIT',
    ];

    /** The same for texts that differ only in spacing, comments and the case of keywords. */
    public readonly string $form;

    /** @var list<string> As the form has them. */
    private array $tokens = [];

    /** @var list<array{kind: string, start: int, end: int}> */
    private array $places = [];

    public function __construct(private readonly string $text, Dialect $dialect)
    {
        if (preg_match_all($dialect->pattern(), $text, $matches, PREG_SET_ORDER) === false) {
            $matches = [[$text, 'MARK' => 'rest']];
        }
        [$end, $gap, $pieces] = [0, '', []];
        foreach ($matches as [0 => $token, 'MARK' => $kind]) {
            $end += strlen($token);
            if ($kind === 'space') {
                $gap .= $token;
                continue;
            }
            $last = (string) end($this->tokens);
            // MySQL takes `COUNT (` for a name, and PostgreSQL joins two strings across a line break.
            $mindsGap = $token === '('
                ? in_array($dialect, [Dialect::Mysql, Dialect::Unknown], true) && Words::isFunction($last)
                : $token[0] === "'" && str_ends_with($last, "'");
            $token = $kind === 'word' && $this->isKeyword($token, $last) ? strtoupper($token) : $token;
            $this->tokens[] = $token;
            $this->places[] = ['kind' => $kind, 'start' => $end - strlen($token), 'end' => $end];
            [$pieces[], $gap] = [($mindsGap ? $gap : '') . $token, ''];
        }
        $this->form = implode(' ', $pieces);
    }

    private function isKeyword(string $word, string $last): bool
    {
        return $last !== '.'
            && (in_array($last, self::BEFORE_TABLES, true) ? Words::isReserved($word) : Words::isKnown($word));
    }

    /** Whether it is one `SELECT` that takes no lock and has no effect. */
    public function isPlainSelect(): bool
    {
        if (!in_array(current(array_diff($this->tokens, ['('])), ['SELECT', 'WITH'], true)) {
            return false;
        }
        foreach ($this->tokens as $at => $token) {
            [$kind, $next] = [$this->places[$at]['kind'], $this->tokens[$at + 1] ?? null];
            $isOwnCall = $next === '(' && ($kind === 'word' || $kind === 'quoted' || $kind === 'value')
                && (!Words::isKnown($token) || ($this->tokens[$at - 1] ?? '') === '.');
            if ($kind === 'rest' || $isOwnCall || Words::hasEffect($token) || ($token === ';' && $next !== null)) {
                return false;
            }
        }
        return !$this->reportsOnLast();
    }

    /** Whether its answer depends on which statement came just before it. */
    public function reportsOnLast(): bool
    {
        return array_filter($this->tokens, Words::reports(...)) !== [];
    }

    /**
     * A server names a column by its text, such as `count(*)`, so there spacing and case can be seen.
     *
     * @return list<string> For each column, the names that it might get. Texts of the same form give as many.
     */
    public function labels(): array
    {
        [$labels, $depth, $starts] = [[], 0, []];
        foreach ([...$this->tokens, ';'] as $at => $token) {
            if (isset($starts[$depth]) && in_array($token, self::AFTER_COLUMNS, true)) {
                [$first, $last] = [$this->places[min($starts[$depth], $at - 1)], $this->places[$at - 1]];
                $next = $this->places[$at]['start'] ?? strlen($this->text);
                $labels[] = substr($this->text, $first['start'], $last['end'] - $first['start']);
                $labels[] = substr($this->text, $last['start'], $last['end'] - $last['start']);
                // SQLite takes in a comment that follows an expression.
                $until = $last['kind'] === 'sign' || $last['kind'] === 'value' ? $next : $last['end'];
                $labels[] = rtrim(substr($this->text, $first['start'], $until - $first['start']));
                $starts[$depth] = $token === ',' ? $at + 1 : null;
            }
            $isModifier = ($starts[$depth] ?? null) === $at && ($token === 'DISTINCT' || $token === 'ALL');
            if ($token === 'SELECT' || $token === 'RETURNING' || $isModifier) {
                $starts[$depth] = $at + 1;
            }
            $depth += ($token === '(') <=> ($token === ')');
        }
        return $labels;
    }
}
