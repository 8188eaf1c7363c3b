<?php

declare(strict_types=1);

namespace Asis\Worker\Intent;

/** Something that a person wrote does not fit the code. The message is for that person. */
final class Mistake extends \Exception
{
    /** @param array<int|string> $known */
    public static function unknown(string $what, string $name, array $known, string $sign = ''): self
    {
        $distance = static fn (int|string $other): int => levenshtein(strtolower($name), strtolower("$other"));
        usort($known, static fn (int|string $one, int|string $other): int => $distance($one) <=> $distance($other));
        $advice = $known === [] ? 'there is none' : "did you mean `$sign$known[0]`?";
        return new self("unknown $what `$sign$name`; $advice");
    }
}
