<?php

declare(strict_types=1);

namespace Asis\Runtime;

/** The asis extension, which `asis exec` loads and which defines the functions in Asis\Engine. */
final class Extension
{
    public static function isLoaded(): bool
    {
        return function_exists('Asis\Engine\run');
    }
}
