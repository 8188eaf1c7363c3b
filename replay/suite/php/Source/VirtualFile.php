<?php

declare(strict_types=1);

namespace Asis\Source;

// phpcs:disable PSR1.Methods.CamelCapsMethodName -- PHP names the methods of a stream wrapper.

/**
 * Runs code as if it stood in a given file. Unlike eval(), this keeps __FILE__, __DIR__,
 * reflection and line coverage pointing at that file.
 */
final class VirtualFile
{
    private const SCHEME = 'asis-fragment';

    private static string $file;
    private static string $code;

    /** @var resource|null Set by PHP. */
    public mixed $context;

    private int $offset = 0;

    public static function run(string $file, string $code): mixed
    {
        // Closures take the class of the code that includes them, so this one has none.
        return \Closure::bind(static fn (): mixed => include func_get_arg(0), null, null)(self::url($file, $code));
    }

    /** What to include, and next. */
    public static function url(string $file, string $code): string
    {
        if (!isset(self::$file)) {
            stream_wrapper_register(self::SCHEME, self::class);
        }
        [self::$file, self::$code] = [$file, $code];
        return self::SCHEME . '://';
    }

    /** Declares a file's functions, classes and constants without running its other statements. */
    public static function runDeclarations(string $file): void
    {
        [$code, $constants] = ['', []];
        foreach (Outline::of($file)->declarations as $key => $snippet) {
            [$kind, $name] = explode(' ', $key, 2);
            $exists = match ($kind) {
                'function' => function_exists($name),
                'constant' => defined($name),
                default => Classes::exists($name, false),
            };
            if (!$exists && $kind === 'constant') {
                $constants[] = $snippet;
            } elseif (!$exists) {
                $code = $code === '' ? $snippet->opening() : $code;
                $code .= str_repeat("\n", max(0, $snippet->line - 1 - substr_count($code, "\n")));
                $code .= "$snippet->preamble $snippet->code }";
            }
        }
        self::run($file, $code);
        foreach ($constants as $snippet) {
            try {
                self::run($file, $snippet->standalone($snippet->code));
            } catch (\Error) {
                continue; // It is made of one that only running the file defines. Observations hold both.
            }
        }
    }

    public function stream_open(string $path, string $mode, int $options, ?string &$openedPath): bool
    {
        $openedPath = self::$file;
        return true;
    }

    public function stream_read(int $count): string
    {
        $chunk = substr(self::$code, $this->offset, $count);
        $this->offset += strlen($chunk);
        return $chunk;
    }

    public function stream_eof(): bool
    {
        return $this->offset >= strlen(self::$code);
    }

    /** @return array{size: int} */
    public function stream_stat(): array
    {
        return ['size' => strlen(self::$code)];
    }

    public function stream_set_option(int $option, int $first, ?int $second): bool
    {
        return false;
    }
}
