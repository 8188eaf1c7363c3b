<?php

declare(strict_types=1);

namespace Asis\Fixtures;

use Asis\Failures\Display;

/** Reads a file of fixtures, and refuses what a merge may have left in it. */
final class File
{
    /** A string, with its colon if it is a key, or a brace. */
    private const TOKEN = '/"(?:[^"\\\\]++|\\\\.)*+"(\s*:)?|[{}]/';

    /** What comes before a member of a list or an object. */
    private const MEMBER = '/"(?:[^"\\\\]++|\\\\.)*+"(*SKIP)(*FAIL)|,|[[{](?!\s*[]}])/';

    /** @return array<mixed> */
    public static function read(string $path): array
    {
        $text = file_get_contents($path);
        if (preg_match('/^(?:<{7}|={7}|>{7})/m', $text, $marker, PREG_OFFSET_CAPTURE)) {
            self::refuse($path, $text, $marker[0][1], "git's mark of a conflict. Run `asis resolve`.");
        }
        $entries = Decoder::json($text);
        // PHP silently keeps the last value of a key that stands twice.
        if (preg_match_all(self::MEMBER, $text) !== count($entries, COUNT_RECURSIVE)) {
            self::refuseRepeatedKey($path, $text);
        }
        return $entries;
    }

    private static function refuseRepeatedKey(string $path, string $text): void
    {
        [$outer, $keys] = [[], []];
        for ($at = 0; preg_match(self::TOKEN, $text, $token, PREG_OFFSET_CAPTURE, $at);) {
            $at = $token[0][1] + strlen($token[0][0]);
            $key = isset($token[1]) ? substr($token[0][0], 0, -strlen($token[1][0])) : null;
            if ($token[0][0] === '{') {
                [$outer[], $keys] = [$keys, []];
            } elseif ($token[0][0] === '}') {
                $keys = array_pop($outer);
            } elseif ($key !== null && isset($keys[$key])) {
                $shown = Display::forTerminal($key);
                self::refuse($path, $text, $at, "a key that stands twice, as after a merge: $shown");
            } elseif ($key !== null) {
                $keys[$key] = true;
            }
        }
    }

    private static function refuse(string $path, string $text, int $offset, string $what): never
    {
        $line = substr_count($text, "\n", 0, $offset) + 1;
        throw new \UnexpectedValueException("Line $line of $path has $what");
    }
}
