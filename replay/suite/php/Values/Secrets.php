<?php

declare(strict_types=1);

namespace Asis\Values;

/** Matches the secrets that the code brings along with the stand-ins that an observation has for them. */
final class Secrets
{
    /**
     * `$actual` with each secret that has the right digest replaced, where `$expected` has its stand-in.
     *
     * @param array<int|string, string> $pinned Digests by stand-in.
     * @param bool $isQuoted Whether both texts escape their quotes, as the key of a call does.
     */
    public static function mask(array $pinned, string $expected, string $actual, bool $isQuoted = false): string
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

    /**
     * If `$actual` is `$expected` with other texts in the place of some stand-ins: those texts.
     *
     * @param list<string> $standIns
     * @return list<string>|null
     */
    public static function match(array $standIns, string $expected, string $actual): ?array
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
}
