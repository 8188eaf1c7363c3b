<?php

declare(strict_types=1);

namespace Asis\Fixtures;

/** The secrets that the code brings along, which a sealed observation knows only by their digests. */
final class OwnSecrets
{
    /**
     * `$actual` with each such secret replaced, where `$expected` has its stand-in.
     *
     * @param array<int|string, string> $pinned Digests by stand-in.
     * @param bool $isQuoted Whether both texts escape their quotes, as a question does.
     */
    public static function replace(array $pinned, string $expected, string $actual, bool $isQuoted = false): string
    {
        foreach ($pinned as $standIn => $digest) {
            $spelling = $isQuoted ? addcslashes((string) $standIn, '"\\') : (string) $standIn;
            for ($at = -1; ($at = strpos($expected, $spelling, $at + 1)) !== false;) {
                $found = substr($actual, $at, strlen($spelling));
                if (hash('sha256', $standIn . ($isQuoted ? stripslashes($found) : $found)) === $digest) {
                    $actual = substr_replace($actual, $spelling, $at, strlen($spelling));
                }
            }
        }
        return $actual;
    }
}
