<?php

declare(strict_types=1);

namespace Asis\Runtime;

// phpcs:disable PSR1.Methods.CamelCapsMethodName -- PHP names the methods of a stream wrapper.

/** What there is of the fence without the extension: a wrapper for `file://` that reads and never writes. */
final class ReadOnlyFiles
{
    /** The first change that was refused. */
    public static ?string $stopped = null;

    /** Whether a change seems to succeed, because no test is left that could fail. */
    public static bool $pretends = false;

    private static int $depth = 0;
    private static bool $isRegistered = false;

    /** @var resource|null Set by PHP. */
    public mixed $context;

    /** @var resource|false */
    private mixed $handle = false;

    /** Holds until the matching call of disable(). Another's wrapper, such as Infection's, keeps its place. */
    public static function enable(): void
    {
        if (self::$depth++ === 0 && stream_get_meta_data(fopen(__FILE__, 'r'))['wrapper_type'] === 'plainfile') {
            self::$isRegistered = self::register();
        }
    }

    public static function disable(): void
    {
        if (--self::$depth === 0 && self::$isRegistered) {
            self::$isRegistered = !self::unregister();
        }
    }

    private static function register(): bool
    {
        return stream_wrapper_unregister('file') && stream_wrapper_register('file', self::class);
    }

    private static function unregister(): bool
    {
        return stream_wrapper_unregister('file') && stream_wrapper_restore('file');
    }

    /** PHP itself warns the caller of a failure. */
    private static function really(string $function, mixed ...$arguments): mixed
    {
        self::unregister();
        set_error_handler(static fn (): bool => true);
        try {
            return $function(...$arguments);
        } finally {
            restore_error_handler();
            self::register();
        }
    }

    /** Returns only if the change is to be passed over. */
    private static function refuse(string $path): bool
    {
        $function = debug_backtrace(DEBUG_BACKTRACE_IGNORE_ARGS, 3)[2]['function'] ?? 'a write';
        if (self::$pretends || Sinks::covers($function, [$path, 'w'])) {
            return true;
        }
        self::$stopped ??= "$function (files)";
        throw new \Error("asis stopped an outside call: $function (files)");
    }

    public function stream_open(string $path, string $mode, int $options, ?string &$openedPath): bool
    {
        if (!str_starts_with($mode, 'r') || str_contains($mode, '+')) {
            return self::refuse($path) && ($this->handle = fopen('php://memory', 'w+')) !== false;
        }
        $openedPath = realpath($path) ?: null;
        $this->handle = $options & STREAM_USE_PATH && is_dir($path) ? false : self::really('fopen', $path, $mode);
        return $this->handle !== false;
    }

    public function stream_read(int $count): string|false
    {
        return fread($this->handle, $count);
    }

    public function stream_write(string $bytes): int
    {
        return (int) fwrite($this->handle, $bytes);
    }

    public function stream_truncate(int $size): bool
    {
        return ftruncate($this->handle, $size);
    }

    public function stream_eof(): bool
    {
        return feof($this->handle);
    }

    public function stream_seek(int $offset, int $whence): bool
    {
        return fseek($this->handle, $offset, $whence) === 0;
    }

    public function stream_tell(): int
    {
        return (int) ftell($this->handle);
    }

    /** @return array<int|string, int>|false */
    public function stream_stat(): array|false
    {
        return fstat($this->handle);
    }

    /** @return resource */
    public function stream_cast(int $purpose): mixed
    {
        return $this->handle;
    }

    public function stream_lock(int $operation): bool
    {
        return true;
    }

    public function stream_flush(): bool
    {
        return true;
    }

    public function stream_set_option(int $option, int $first, ?int $second): bool
    {
        return false;
    }

    /** @return array<int|string, int>|false */
    public function url_stat(string $path, int $flags): array|false
    {
        return self::really($flags & STREAM_URL_STAT_LINK ? 'lstat' : 'stat', $path);
    }

    public function dir_opendir(string $path, int $options): bool
    {
        return ($this->handle = self::really('opendir', $path)) !== false;
    }

    public function dir_readdir(): string|false
    {
        return readdir($this->handle);
    }

    public function dir_rewinddir(): bool
    {
        rewinddir($this->handle);
        return true;
    }

    public function stream_metadata(string $path, int $option, mixed $value): bool
    {
        return self::refuse($path);
    }

    public function unlink(string $path): bool
    {
        return self::refuse($path);
    }

    public function rename(string $from, string $to): bool
    {
        return self::refuse($from);
    }

    public function mkdir(string $path, int $mode, int $options): bool
    {
        return self::refuse($path);
    }

    public function rmdir(string $path, int $options): bool
    {
        return self::refuse($path);
    }
}
