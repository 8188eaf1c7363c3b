<?php

declare(strict_types=1);

namespace Asis\Fixtures;

use Asis\Location;

/** Strings as fixtures store them, as tests compare them and as messages show them. */
final class Text
{
    public const ROOT_MARK = '%{root}';

    /** The project's root as its code sees it, which may be where it was recorded. */
    public static string $root = '';

    /** Undoes the percent-escapes of an "@text" string. */
    public static function unescape(string $escaped): string
    {
        return implode(self::$root, array_map(rawurldecode(...), explode(self::ROOT_MARK, $escaped)));
    }

    /** Returns null where JSON can hold the string as it is. */
    public static function escape(string $text, bool $always = false): ?string
    {
        $name = '[A-Za-z0-9_.\-\x80-\xff]';
        $parts = strlen(self::$root) > 1 && str_contains($text, self::$root)
            ? preg_split("~(?<!$name)" . preg_quote(self::$root, '~') . "(?!$name)~", $text)
            : [$text];
        if (!$always && count($parts) === 1 && preg_match('//u', $text)) {
            return null;
        }
        $escaped = static fn (string $part): string => preg_replace_callback(
            preg_match('//u', $part) ? '/%/' : '/[%\x80-\xff]/',
            static fn (array $byte): string => rawurlencode($byte[0]),
            $part,
        );
        return implode(self::ROOT_MARK, array_map($escaped, $parts));
    }

    /** Drops the callers and line numbers that PHP writes into its messages: they are not behaviour. */
    public static function withoutPositions(string $text): string
    {
        $file = preg_quote(self::$root, '~') . '/[^\s:(]+';
        return preg_replace([
            '~(must be of type .+? given), called in .+? on line \d+~',
            '~(Too few arguments to function .+? passed) in .+? on line \d+~',
            "~($file)(?: on line \\d+|:\\d+(?:\\$[0-9a-f]+)?|\\(\\d+\\))~",
        ], '$1', $text) ?? $text;
    }

    /**
     * If `$actual` is `$expected` with other texts in the place of some stand-ins: those texts.
     *
     * @param list<string> $standIns
     * @return list<string>|null
     */
    public static function behind(array $standIns, string $expected, string $actual): ?array
    {
        $gap = "\0\xffgap\0";
        $parts = explode($gap, strtr($expected, array_fill_keys($standIns, $gap)));
        [$first, $last] = [array_shift($parts), array_pop($parts)];
        if ($last === null || !str_starts_with($actual, $first)) {
            return null;
        }
        [$found, $at] = [[], strlen($first)];
        foreach (array_filter($parts, strlen(...)) as $part) {
            if (($next = strpos($actual, $part, $at)) === false) {
                return null;
            }
            [$found[], $at] = [substr($actual, $at, $next - $at), $next + strlen($part)];
        }
        $length = strlen($actual) - strlen($last) - $at;
        return $length >= 0 && str_ends_with($actual, $last) ? [...$found, substr($actual, $at, $length)] : null;
    }

    /** Escapes control characters, and every byte past ASCII if they are not printable UTF-8. */
    public static function forTerminal(string $text): string
    {
        $text = Location::asToday($text);
        return addcslashes($text, preg_match('/^[^\x80-\x9f]*$/u', $text) ? "\0..\37\177" : "\0..\37\177..\377");
    }

    public static function quote(string $text, int $from = 0): string
    {
        $shown = substr($text, $from, 100);
        $escaped = self::forTerminal(addcslashes($shown, '"\\'));
        return ($from > 0 ? '..."' : '"') . $escaped . ($from + strlen($shown) < strlen($text) ? '"...' : '"');
    }

    /**
     * Quotes two strings around their first difference.
     *
     * @return array{string, string}
     */
    public static function contrast(string $expected, string $actual): array
    {
        $moved = [Location::asToday($expected), Location::asToday($actual)];
        [$expected, $actual] = $moved[0] === $moved[1] ? [$expected, $actual] : $moved;
        $common = strspn($expected ^ $actual, "\0");
        $from = $common < 70 ? 0 : $common - 30;
        return [self::quote($expected, $from), self::quote($actual, $from)];
    }
}
