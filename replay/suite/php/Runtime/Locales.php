<?php

declare(strict_types=1);

namespace Asis\Runtime;

/** Sets the C library's locale, where this machine has it. */
final class Locales
{
    /** @param string $name As setlocale() gives it, which for LC_ALL may be more than it takes. */
    public static function set(int $category, string $name): void
    {
        if (!str_contains($name, '=')) {
            setlocale($category, $name);
            return;
        }
        $parts = array_map(static fn (string $part): array => explode('=', $part, 2), explode(';', $name));
        $locales = array_column($parts, 1, 0);
        // This is the only way to the categories for which PHP has no constant.
        setlocale(LC_ALL, $locales['LC_PAPER'] ?? 'C');
        foreach (array_filter($locales, defined(...), ARRAY_FILTER_USE_KEY) as $constant => $locale) {
            setlocale(constant($constant), $locale);
        }
    }
}
