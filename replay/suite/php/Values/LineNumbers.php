<?php

declare(strict_types=1);

namespace Asis\Values;

use Asis\Runtime\ProjectRoot;

/** The callers and line numbers that PHP writes into its messages, which are not behaviour. */
final class LineNumbers
{
    public static function strip(string $text): string
    {
        $file = preg_quote(ProjectRoot::$seen, '~') . '/[^\s:(]+';
        return preg_replace([
            '~(must be of type .+? given), called in .+? on line \d+~',
            '~(Too few arguments to function .+? passed) in .+? on line \d+~',
            "~($file)(?: on line \\d+|:\\d+(?:\\$[0-9a-f]+)?|\\(\\d+\\))~",
        ], '$1', $text) ?? $text;
    }
}
