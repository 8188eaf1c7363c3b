<?php

declare(strict_types=1);

namespace Asis\Tape;

use Asis\Failures\Display;

/** The place where the code first left the tape: what was recorded there, and what it does now. */
final class Departure
{
    /** How much is shown before the first byte that differs, and how much in all. */
    private const CONTEXT_BYTES = 120;
    private const MOST_BYTES = 300;

    public readonly string $before;
    public readonly string $after;

    public function __construct(string $recorded, string $actual)
    {
        $from = max(0, strspn($recorded ^ $actual, "\0") - self::CONTEXT_BYTES);
        [$this->before, $this->after] = [self::excerpt($recorded, $from), self::excerpt($actual, $from)];
    }

    private static function excerpt(string $text, int $from): string
    {
        $isCut = strlen($text) > $from + self::MOST_BYTES;
        return ($from > 0 ? '...' : '') . Display::part($text, $from, self::MOST_BYTES) . ($isCut ? '...' : '');
    }

    /** @return list<string> As a failure message shows it. */
    public function lines(): array
    {
        return ["recorded: $this->before", "now:      $this->after"];
    }
}
