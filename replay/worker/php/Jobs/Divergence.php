<?php

declare(strict_types=1);

namespace Asis\Worker\Jobs;

use Asis\Calls\Platform;
use Asis\Calls\Replay;
use Asis\Engine;
use Asis\Failures\Display;
use Asis\Fixtures\Observation;
use Asis\Runtime\ErrorLevels;
use Asis\Runtime\ProjectRoot;

/** Tells where a replay left its recording, and what went wrong before that. */
final class Divergence
{
    /**
     * For a replay that was made after Engine\follow().
     *
     * @return array<string, mixed>
     */
    public static function of(Observation $observation, Replay $replay): array
    {
        [$incidents, $stop, $lastAnswer, $writes] = Engine\followed();
        [$expected, $actual] = [$observation->outcome->printed, $replay->outcome->printed];
        $alike = strspn($expected ^ $actual, "\0");
        $isCause = static fn (array $it): bool
            => $it[2] <= $alike && $it[2] + strlen($it[3]) > $alike
                && substr($actual, $it[2], strlen($it[3])) === $it[3];
        $write = $replay->departure === null && $expected !== $actual ? current(array_filter($writes, $isCause)) : [];
        $at = self::place($stop ?: $write ?: []);
        return [
            'at' => $at,
            'after' => $at === null && $replay->departure !== null ? self::place($lastAnswer) : null,
            'before' => array_map(self::incident(...), array_values($incidents)),
            'php' => (new Platform($observation))->differences(),
        ];
    }

    /**
     * @param array{int|string, string, string, int} $incident
     * @return array<string, mixed>
     */
    private static function incident(array $incident): array
    {
        [$kind, $message, $file, $line] = $incident;
        return [
            'kind' => is_int($kind) ? ErrorLevels::NAMES[$kind] ?? 'Fatal error' : explode("\0", $kind)[0],
            'detail' => Display::forTerminal(ProjectRoot::relative($message)),
            'at' => self::place([$file, $line]),
        ];
    }

    /**
     * @param array{0?: string, 1?: int} $place
     * @return array{file: string, line: int}|null
     */
    private static function place(array $place): ?array
    {
        $isKnown = ($place[0] ?? '') !== '' && Loading::isForeign($place[0]);
        return $isKnown ? ['file' => ProjectRoot::relative($place[0]), 'line' => $place[1]] : null;
    }
}
