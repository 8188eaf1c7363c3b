<?php

declare(strict_types=1);

namespace Asis\Source;

/** Stands in for an autoloader of which only some answers are known. */
final class ClassFiles
{
    /** @var array<string, string> */
    private readonly array $known;

    /** @var array<string, array{string, string, string, string}> A prefix, its folder, a separator and a file's ending. */
    private array $conventions = [];

    /** @param array<string, string> $files By class. */
    public function __construct(array $files)
    {
        $this->known = array_change_key_case($files);
        foreach ($files as $class => $file) {
            $separator = str_contains($class, '\\') || str_contains(basename($file), '_') ? '\\' : '_';
            [$names, $folders] = [explode($separator, $class), explode('/', $file)];
            [$name, $base] = [array_pop($names), array_pop($folders)];
            while ($names !== [] && end($names) === end($folders)) {
                array_pop($names);
                array_pop($folders);
            }
            if (str_starts_with($base, "$name.")) {
                $places = [implode($separator, [...$names, '']), implode('/', [...$folders, ''])];
                $convention = [...$places, $separator, substr($base, strlen($name))];
                $this->conventions[implode(' ', $convention)] = $convention;
            }
        }
    }

    /** @return list<string> Where the class was, and where it would be if it is named as the known ones are. */
    public function of(string $class): array
    {
        $files = (array) ($this->known[strtolower($class)] ?? []);
        foreach ($this->conventions as [$prefix, $folder, $separator, $ending]) {
            if (str_starts_with($class, $prefix)) {
                $files[] = $folder . strtr(substr($class, strlen($prefix)), $separator, '/') . $ending;
            }
        }
        return $files;
    }
}
