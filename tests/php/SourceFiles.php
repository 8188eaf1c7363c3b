<?php

declare(strict_types=1);

namespace Asis\Tests;

/** Gives a test PHP files of its own, and removes them after it. */
trait SourceFiles
{
    /** @var list<string> */
    private array $files = [];

    /** Each has a new path, since outlines are cached by path. */
    private function file(string $source): string
    {
        $this->files[] = $file = realpath(tempnam(sys_get_temp_dir(), 'asis'));
        file_put_contents($file, $source);
        return $file;
    }

    /** Runs a new file, and returns its path. */
    private function load(string $source): string
    {
        $file = $this->file($source);
        \Closure::bind(static fn (): mixed => require func_get_arg(0), null, null)($file);
        return $file;
    }

    protected function tearDown(): void
    {
        array_map(unlink(...), $this->files);
    }
}
