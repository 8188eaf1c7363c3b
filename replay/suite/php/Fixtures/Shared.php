<?php

declare(strict_types=1);

namespace Asis\Fixtures;

/** The parts that several observations have in common, which lie in files of their own. */
final class Shared
{
    private const FOLDER = '@shared';

    /**
     * A part in the tape is a run of exchanges.
     *
     * @param array<string, mixed> $entry
     * @return array<string, mixed>
     */
    public static function expand(array $entry, string $fixtures): array
    {
        $parts = static function (array $exchange) use ($fixtures): array {
            $name = $exchange[self::FOLDER] ?? null;
            $file = "$fixtures/" . self::FOLDER . '/' . basename((string) $name) . '.json';
            return match (true) {
                $name === null => [$exchange],
                is_file($file) => Decoder::json(file_get_contents($file)),
                default => throw new \RuntimeException("$file is missing. Restore it from version control."),
            };
        };
        return ['tape' => array_merge(...array_map($parts, $entry['tape'] ?? []))] + $entry;
    }
}
