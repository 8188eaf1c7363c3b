<?php

declare(strict_types=1);

namespace Asis\Runtime;

use Asis\Engine;

/**
 * A private folder that stands in for parts of the file system: for the caches that the application makes from
 * today's files, and for the world's files that an observation holds. asis makes it, and removes it.
 */
final class Overlay
{
    /** Names the folder. */
    private const VARIABLE = 'ASIS_OVERLAY';

    /** Each pass makes at least one more file, so this many are never needed. */
    private const MOST_PASSES = 200;

    /** The working folder of calls, from the root, if any depends on it. */
    public static ?string $directory = null;

    /** Names the mutant that this process runs, since no other code may use the caches that it makes. */
    public static ?string $mutant = null;

    private static ?string $folder = null;

    /** @var array{caches: list<string>, world: list<string>} Globs. */
    private static array $layout = ['caches' => [], 'world' => []];

    /** @var array<string, array<string, true>> By set of caches, the roots for which the caches' own folders are there. */
    private static array $prepared = [];

    private static string $made = '';
    private static string $inUse = '';
    private static string $given = '';

    /** @param array{caches?: list<string>, world?: list<string>, directory?: ?string} $layout */
    public static function start(array $layout): void
    {
        self::$directory = $layout['directory'] ?? null;
        self::$layout = ['caches' => $layout['caches'] ?? [], 'world' => $layout['world'] ?? []];
        $folder = getenv(self::VARIABLE);
        if ($folder && Extension::isLoaded() && array_filter(self::$layout) !== []) {
            // ParaTest's processes run side by side.
            self::$folder = $folder . '/' . (int) getenv('TEST_TOKEN');
            self::$mutant === null || self::reserve(self::$folder .= '-mutant');
            self::$made = self::$folder . '/made';
            self::lay();
        }
    }

    /** Gives this fork empty caches of its own, from when files are next laid. */
    public static function startCold(): void
    {
        [self::$made, self::$prepared] = [self::$folder . '/cold-' . hrtime(true), []];
    }

    /**
     * From here on, these are all the files that the world has in the overlay.
     *
     * @param array<string, mixed> $files By path: a text, or something that is no file's contents.
     * @param \Closure(): void|null $complete Makes the rest, the first time that these files are laid.
     * @param bool $forRequest Requests have caches of their own, since a call makes one from recorded settings.
     */
    public static function lay(array $files = [], ?\Closure $complete = null, bool $forRequest = false): void
    {
        if (self::$folder === null) {
            return;
        }
        $files = array_filter($files, static fn (mixed $it): bool => $it !== true);
        self::$given = self::$folder . '/given-' . hash('xxh128', serialize([$files, ProjectRoot::$seen]));
        self::$inUse = self::$made . ($forRequest ? '' : '/of-calls');
        self::apply();
        if (!isset(self::$prepared[self::$inUse][ProjectRoot::$seen])) {
            self::$prepared[self::$inUse][ProjectRoot::$seen] = true;
            foreach (preg_grep('/[*?]/', self::$layout['caches'], PREG_GREP_INVERT) as $cache) {
                self::makeFolder(self::$inUse . self::seen($cache));
            }
        }
        if ($files === [] || is_file(self::$given . '.done')) {
            return;
        }
        foreach ($files as $path => $text) {
            self::makeFolder(dirname($copy = self::$given . self::seen((string) $path)));
            is_string($text) && file_put_contents($copy, $text);
        }
        $complete && $complete();
        touch(self::$given . '.done');
    }

    /** Lets code see the real files of the world, until the next are laid. */
    public static function showWorld(): void
    {
        self::$folder === null || self::apply(hidesWorld: false);
    }

    /** For a command that only makes a file: it needs no tape, and may write the world's files in the overlay. */
    public static function letMake(): void
    {
        self::apply(isMaking: true);
    }

    /** Whether the overlay has a copy of this file of the world. */
    public static function gives(string $path): bool
    {
        return is_file(self::$given . self::seen($path));
    }

    /** @return list<string> The world's files that this process has included, from the root or absolute. */
    public static function included(): array
    {
        $start = '#^' . preg_quote(self::$given, '#') . '(' . preg_quote(ProjectRoot::$seen, '#') . '/)?#';
        return self::$folder === null ? [] : array_values(preg_filter($start, '', get_included_files()));
    }

    public static function holds(string $path): bool
    {
        return self::$folder !== null && str_starts_with($path, self::$folder . '/');
    }

    /**
     * A pass that has written to a cache says nothing, since making one is not behaviour. So it is repeated
     * until it finds all that it needs. One that only ever writes the same files is judged as it is.
     *
     * @template T
     * @param \Closure(): T $pass
     * @param \Closure(T): bool|null $isConclusive Whether a pass counts although it has written.
     * @param \Closure(T): void|null $discard Is given each pass that does not.
     * @return T
     */
    public static function untilMade(\Closure $pass, ?\Closure $isConclusive = null, ?\Closure $discard = null): mixed
    {
        for ([$passes, $known] = [1, null];; $passes++) {
            $changes = self::changes();
            $result = $pass();
            if (self::changes() === $changes || ($isConclusive && $isConclusive($result))) {
                return $result;
            }
            if (($size = self::size()) === $known || $passes === self::MOST_PASSES) {
                return $result;
            }
            $known = $size;
            $discard && $discard($result);
        }
    }

    /** A number that grows whenever replayed code writes to a cache. */
    public static function changes(): int
    {
        return self::$folder === null ? 0 : Engine\cache_changes();
    }

    /** How many files the caches have. */
    public static function size(): int
    {
        self::makeFolder(self::$made);
        $made = new \RecursiveDirectoryIterator(self::$made, \FilesystemIterator::SKIP_DOTS);
        return iterator_count(new \RecursiveIteratorIterator($made));
    }

    /** Empties the folder if it has served another mutant. */
    private static function reserve(string $folder): void
    {
        self::makeFolder($folder);
        if (!is_file($mark = "$folder/" . self::$mutant)) {
            $all = new \RecursiveDirectoryIterator($folder, \FilesystemIterator::SKIP_DOTS);
            foreach (new \RecursiveIteratorIterator($all, \RecursiveIteratorIterator::CHILD_FIRST) as $path => $it) {
                $it->isDir() && !$it->isLink() ? rmdir($path) : unlink($path);
            }
            touch($mark);
        }
    }

    private static function apply(bool $hidesWorld = true, bool $isMaking = false): void
    {
        [$caches, $world] = [self::$layout['caches'], $hidesWorld ? self::$layout['world'] : []];
        Engine\lay_over(dirname(self::$folder), self::$inUse, self::$given, $caches, $world, $isMaking);
    }

    private static function seen(string $path): string
    {
        return str_starts_with($path, '/') ? $path : ProjectRoot::$seen . "/$path";
    }

    private static function makeFolder(string $folder): void
    {
        is_dir($folder) || mkdir($folder, 0700, true);
    }
}
