<?php

declare(strict_types=1);

namespace Asis\Sql;

/** How a server splits SQL into tokens. */
enum Dialect
{
    case Mysql;
    case Pgsql;
    case Sqlite;

    /** Only what all of them read alike is understood. */
    case Unknown;

    /** Marks each match with its kind. From the first thing that servers may read differently, all is `rest`. */
    public function pattern(): string
    {
        // Whether a backslash escapes a quote depends on the server's settings.
        $quoted = fn (string $it): string => $this === self::Sqlite
            ? "$it(?:[^$it]++|$it$it)*+$it"
            : "$it(?:[^$it\\\\]++|$it$it|\\\\[^$it])*+$it";
        $line = match ($this) {
            self::Mysql => '(?:--(?=[ \t\r\n]|\z)|\#)',
            self::Unknown => '--(?=[ \t\r\n]|\z)',
            default => '--',
        };
        $isPgsql = $this === self::Pgsql;
        $kinds = [
            // `/*!`, `/*M!` and `/*+` are read by the server. PostgreSQL nests comments, and ends one at a lone CR.
            'space' => '[ \t\r\n\f]++|/\*(?![!+]|M!)(?:[^*/]++|\*(?!/)|/(?!\*))*+\*/|'
                . $line . '[^\r\n]*+(?=\r?\n|\z)',
            'hint' => '/\*\+.*?\*/',
            'quoted' => '\w*+(?:' . $quoted("'") . '|' . $quoted('"') . ')|`(?:[^`]++|``)*+`|'
                . ($isPgsql ? '(\$(?!\d)\w*+\$).*?\1' : '\[[^\]\'"(]*+\]'),
            'value' => '(?:\d++\.?\d*+|\.\d++)(?:[eE][-+]?\d++)?[\w$\x80-\xff]*+'
                . '|@@?[\w.$]++|[:$]\w++(?!\$)|\?[\d?|&]*+',
            'word' => '[\w\x80-\xff][\w$\x80-\xff]*+',
            'sign' => '::|:=|->>?|-(?!-)|[+(),;.]|(?:(?!/\*)[<>=!\~*/%^&|]|@(?![\w@]))++'
                . ($isPgsql ? '|\#(?:>>?|-)?|[][:]' : ''),
            'rest' => '.++',
        ];
        $marked = static fn (string $pattern, string $kind): string => "(?:$pattern)(*MARK:$kind)";
        return '~' . implode('|', array_map($marked, $kinds, array_keys($kinds))) . '~sA';
    }
}
