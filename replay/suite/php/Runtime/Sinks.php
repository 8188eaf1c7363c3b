<?php

declare(strict_types=1);

namespace Asis\Runtime;

/** The effects that the user has chosen not to compare, such as writes to a log. */
final class Sinks
{
    /** The built-ins that the table marks `writes-path`, for when there is no extension to ask. */
    private const WRITERS = ['file_put_contents', 'fopen', 'mkdir', 'touch', 'chmod'];

    /** @var list<string> Names of built-ins, and paths of files, with `*` for any characters. */
    public static array $patterns = [];

    /** @param list<mixed> $arguments */
    public static function covers(string $function, array $arguments): bool
    {
        $isReading = $function === 'fopen' && in_array($arguments[1] ?? '', ['r', 'rb', 'rt'], true);
        $writes = Extension::isLoaded()
            ? Builtin::has($function, 'writes-path')
            : in_array($function, self::WRITERS, true);
        $path = $writes && !$isReading && is_string($arguments[0]) ? $arguments[0] : '';
        $root = ProjectRoot::$seen . '/';
        $relative = str_starts_with($path, $root) ? substr($path, strlen($root)) : $path;
        foreach (self::$patterns as $pattern) {
            $form = '/^' . str_replace('\*', '.*', preg_quote($pattern, '/')) . '$/isD';
            if (preg_grep($form, array_filter([$function, $path, $relative])) !== []) {
                return true;
            }
        }
        return false;
    }
}
