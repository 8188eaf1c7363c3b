<?php

declare(strict_types=1);

namespace Asis\Failures;

use Asis\Runtime\ProjectRoot;

/** Strings as failure messages show them. */
final class Display
{
    /** Escapes control characters, and every byte past ASCII if they are not printable UTF-8. */
    public static function forTerminal(string $text): string
    {
        $text = ProjectRoot::asToday($text);
        return addcslashes($text, preg_match('/^[^\x80-\x9f]*$/u', $text) ? "\0..\37\177" : "\0..\37\177..\377");
    }

    public static function quote(string $text, int $from = 0): string
    {
        $escaped = self::forTerminal(addcslashes(self::part($text, $from, 100), '"\\'));
        return ($from > 0 ? '..."' : '"') . $escaped . ($from + 100 < strlen($text) ? '"...' : '"');
    }

    /** As `substr()`, but it cuts no UTF-8 character, whose half would get the whole part escaped. */
    public static function part(string $text, int $from, int $length): string
    {
        $start = static function (int $at) use ($text): int {
            $least = max(0, $at - 3);
            while ($at > $least && (ord($text[$at] ?? "\0") & 0xC0) === 0x80) {
                $at--;
            }
            return $at;
        };
        return substr($text, $start($from), $start($from + $length) - $start($from));
    }

    /**
     * Quotes two strings around their first difference.
     *
     * @return array{string, string}
     */
    public static function contrast(string $expected, string $actual): array
    {
        $moved = [ProjectRoot::asToday($expected), ProjectRoot::asToday($actual)];
        [$expected, $actual] = $moved[0] === $moved[1] ? [$expected, $actual] : $moved;
        $common = strspn($expected ^ $actual, "\0");
        $from = $common < 70 ? 0 : $common - 30;
        return [self::quote($expected, $from), self::quote($actual, $from)];
    }
}
