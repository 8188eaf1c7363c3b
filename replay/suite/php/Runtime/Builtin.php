<?php

declare(strict_types=1);

namespace Asis\Runtime;

use Asis\Engine;

/** What the extension's table says of a built-in. */
final class Builtin
{
    /** @var array<string, array<string, bool>> */
    private static array $known = [];

    public static function has(string $name, string $attribute): bool
    {
        return self::$known[$attribute][$name] ??= Engine\has_attribute($name, $attribute);
    }

    public static function constructs(string $name): bool
    {
        return str_ends_with($name, '::__construct');
    }
}
