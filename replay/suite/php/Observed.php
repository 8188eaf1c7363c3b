<?php

declare(strict_types=1);

namespace Asis;

use Asis\Calls\OutcomeComparator;
use Asis\Calls\Replay;
use Asis\Failures\Display;
use Asis\Fixtures\Decoder;
use Asis\Fixtures\File;
use Asis\Fixtures\Observation;
use Asis\Fixtures\Sealed;
use Asis\Fixtures\Shared;
use Asis\Runtime\Extension;
use Asis\Runtime\Overlay;

/** Compares today's code with one entry of observations/FOLDER/observations.json. */
final class Observed
{
    public const CHANGED = 'Current behaviour changed. This test locks what the code did, not what it should do.';

    /** The end of what a request's own process prints, if the request behaves as observed. */
    public const HOLDS = "asis: as observed\n";

    /** @var array{string, array<string, array<string, mixed>>}|null The last fixture, with entries by id. */
    private static ?array $fixture = null;

    /**
     * Why the test fails, or null if the whole outcome is as observed.
     *
     * @param int $knownSize How many files the caches had after an earlier pass of this request, if that wrote any.
     */
    public static function failure(string $folder, string $id, int $knownSize = -1): ?string
    {
        $file = Boot::$fixtures . "/$folder/observations.json";
        if ($file !== (self::$fixture[0] ?? null)) {
            self::$fixture = [$file, array_column(File::read($file), null, 'id')];
        }
        if (!isset(self::$fixture[1][$id])) {
            return "$file has no observation $id. Run `asis generate`.";
        }
        $isSealed = isset(self::$fixture[1][$id]['sealed']);
        $entry = $isSealed ? Sealed::open($id, Boot::$fixtures) : self::$fixture[1][$id];
        if (is_string($entry)) {
            return $entry;
        }
        $observation = Decoder::observation(Shared::expand($entry, Boot::$fixtures));
        if ($observation->gaps !== []) {
            return "Observation $id in $file is incomplete. Run `asis generate`.";
        }
        if ($observation->needsExtension() && !Extension::isLoaded()) {
            return 'This test needs the asis extension. Run the tests through `asis exec -- ...`.';
        }
        $replay = static fn (): array => OutcomeComparator::differences($observation, Replay::of($observation));
        if ($observation->sapi === null) {
            $differences = Overlay::untilMade($replay, static fn (array $differences): bool => $differences === []);
        } else {
            $changes = Overlay::changes();
            $differences = $replay();
            // This process is spent, so the next pass needs another.
            if ($differences !== [] && Overlay::changes() !== $changes && ($size = Overlay::size()) !== $knownSize) {
                return self::failureInNewProcess($folder, $id, $size);
            }
        }
        if ($isSealed && $differences !== []) {
            $differences = ['Its values are sealed, and so is how they differ. `asis check` shows that.'];
        }
        $lines = array_map(static fn (string $line): string => '  ' . Display::forTerminal($line), $differences);
        return $lines === [] ? null : implode("\n", [self::CHANGED, ...$lines, "Observation $id in $file"]);
    }

    /** The same in a new process, which has loaded none of the project. */
    public static function failureInNewProcess(string $folder, string $id, int $knownSize = -1): ?string
    {
        $settings = ['-d', 'memory_limit=' . ini_get('memory_limit'), '-d', 'display_errors=stderr'];
        $command = [PHP_BINARY, ...$settings, __DIR__ . '/request.php', $folder, $id, (string) $knownSize];
        $process = proc_open($command, [['null'], ['pipe', 'w'], ['redirect', 1]], $pipes, null, Boot::$environment);
        $printed = (string) stream_get_contents($pipes[1]);
        $status = proc_close($process);
        if ($status === 0 && str_ends_with($printed, self::HOLDS)) {
            return null;
        }
        return trim($printed) ?: self::CHANGED . " PHP ended with status $status.";
    }
}
