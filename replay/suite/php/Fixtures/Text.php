<?php

declare(strict_types=1);

namespace Asis\Fixtures;

use Asis\Runtime\ProjectRoot;

/** Strings as fixtures store them. */
final class Text
{
    public const ROOT_MARK = '%{root}';

    /** Undoes the percent-escapes of an "@text" string. */
    public static function unescape(string $escaped): string
    {
        return implode(ProjectRoot::$seen, array_map(rawurldecode(...), explode(self::ROOT_MARK, $escaped)));
    }

    /** Returns null where JSON can hold the string as it is. */
    public static function escape(string $text, bool $always = false): ?string
    {
        $name = '[A-Za-z0-9_.\-\x80-\xff]';
        $parts = strlen(ProjectRoot::$seen) > 1 && str_contains($text, ProjectRoot::$seen)
            ? preg_split("~(?<!$name)" . preg_quote(ProjectRoot::$seen, '~') . "(?!$name)~", $text)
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
}
