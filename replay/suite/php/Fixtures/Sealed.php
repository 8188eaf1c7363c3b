<?php

declare(strict_types=1);

namespace Asis\Fixtures;

/** Observations that are encrypted. asis opens them, with the user's key. */
final class Sealed
{
    /**
     * @return array<string, mixed>|string The whole entry, or why it cannot be had.
     */
    public static function open(string $id, string $fixtures): array|string
    {
        $asis = getenv('ASIS_BINARY');
        if ($asis === false) {
            return 'This test is sealed. Run the tests through `asis exec -- ...`.';
        }
        $command = [$asis, 'unseal', '--out', dirname($fixtures), '--', $id];
        $process = proc_open($command, [['null'], ['pipe', 'w'], ['pipe', 'w']], $pipes);
        [$json, $said] = [(string) stream_get_contents($pipes[1]), (string) stream_get_contents($pipes[2])];
        return proc_close($process) === 0
            ? Decoder::json($json)
            : trim($said) . "\nTo run the other tests alone: --exclude-group needs-asis-key";
    }
}
