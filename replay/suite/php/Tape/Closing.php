<?php

declare(strict_types=1);

namespace Asis\Tape;

use Asis\Engine;
use Asis\Runtime\Builtin;
use Asis\Values\Handles;

/**
 * Lets a destructor close its handle at another moment than it did. That moment is not the code's:
 * the collector chooses it, and a real connection lets go of its callbacks where a fake does not.
 */
final class Closing
{
    /**
     * For a read of a handle that the tape has no answer to.
     *
     * @param list<mixed> $arguments
     * @return array{gives: mixed}|null
     */
    public static function answer(string $name, array $arguments, Handles $handles): ?array
    {
        if (!Builtin::has($name, 'closes') || !self::isInDestructor()) {
            return null;
        }
        $handles->forget($arguments[0]);
        is_resource($arguments[0]) && Engine\close_stream($arguments[0]);
        return ['gives' => (string) (new \ReflectionFunction($name))->getReturnType() === 'void' ? null : true];
    }

    private static function isInDestructor(): bool
    {
        return in_array('__destruct', array_column(debug_backtrace(DEBUG_BACKTRACE_IGNORE_ARGS), 'function'), true);
    }
}
