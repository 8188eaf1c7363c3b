<?php

declare(strict_types=1);

namespace Asis\Runtime;

use Asis\Engine;

/** Where the project is today, and where its code believes it to be. */
final class ProjectRoot
{
    public static string $today = '';

    /** The root as the code sees it, which may be where it was recorded. */
    public static string $seen = '';

    /** From here on the code sees this root. Null is today's, and so is any without the extension. */
    public static function pretend(?string $recorded): void
    {
        [$before, self::$seen] = [self::$seen, self::seenFor($recorded)];
        if (!Extension::isLoaded()) {
            return;
        }
        Engine\relocate(self::$today, self::$seen, dirname(__DIR__));
        // Composer's files have run before any bootstrap.
        $constants = $before === self::$seen ? [] : get_defined_constants(true)['user'] ?? [];
        $lower = static fn (array $namespace): string => strtolower($namespace[0]);
        foreach ($constants as $name => $value) {
            if (is_string($value) && ($moved = self::move($value, $before, self::$seen)) !== $value) {
                Engine\undefine(preg_replace_callback('/^.*\\\\/s', $lower, $name));
                define($name, $moved);
            }
        }
    }

    /** The root that the code sees, if it was recorded at this one. */
    public static function seenFor(?string $recorded): string
    {
        return Extension::isLoaded() && strlen(self::$today) > 1 ? $recorded ?? self::$today : self::$today;
    }

    /** Today's path of a file that is given from the root, or absolutely. */
    public static function path(string $file): string
    {
        return str_starts_with($file, '/') ? $file : self::$today . "/$file";
    }

    public static function asToday(string $text): string
    {
        return self::move($text, self::$seen, self::$today);
    }

    public static function asSeen(string $text): string
    {
        return self::move($text, self::$today, self::$seen);
    }

    /** Today's paths in the text, from the project's root. */
    public static function relative(string $text): string
    {
        return str_replace(self::$today . '/', '', self::asToday($text));
    }

    /** One root may lie within the other. The longer then wins, as in the extension. */
    private static function move(string $text, string $from, string $to): string
    {
        if ($from === $to || !str_contains($text, $from)) {
            return $text;
        }
        $name = '[A-Za-z0-9_.\-~+@\x80-\xff]';
        $roots = array_map(static fn (string $it): string => preg_quote($it, '#'), [$from, $to]);
        $either = implode('|', strlen($to) > strlen($from) ? array_reverse($roots) : $roots);
        return preg_replace_callback("#(?<!$name)(?:$either)(?!$name)#", static fn (): string => $to, $text);
    }
}
