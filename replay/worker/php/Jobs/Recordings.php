<?php

declare(strict_types=1);

namespace Asis\Worker\Jobs;

use Asis\Boot;
use Asis\Calls\OutcomeComparator;
use Asis\Calls\Replay;
use Asis\Failures\Display;
use Asis\Fixtures\Decoder;
use Asis\Fixtures\Observation;
use Asis\Fixtures\Shared;
use Asis\Runtime\ProjectRoot;
use Asis\Tape\Callbacks;
use Asis\Tape\Departure;
use Asis\Tape\Exchange;
use Asis\Tape\Selects;
use Asis\Values\Comparison;
use Asis\Worker\Protocol\Fork;

/** Compares two recordings of one request by what it answered and what it wrote, whatever it asked on the way. */
final class Recordings
{
    /**
     * @param array<string, mixed> $old
     * @param array<string, mixed> $new
     * @return array<string, mixed>
     */
    public static function compare(array $old, array $new): array
    {
        $decode = static fn (array $it): Observation => Decoder::observation(Shared::expand($it, Boot::$fixtures));
        [$before, $after] = [$decode($old), $decode($new)];
        $response = new Comparison($before->nodes, $before->outcome->nodes, $after->outcome->nodes, false, false);
        $response->compare($old['response'] ?? null, $new['response'] ?? null, 'response');
        OutcomeComparator::compareEndings($response, $before->outcome, $after->outcome);
        $response->compare($before->outcome->printed, $after->outcome->printed, 'printed');
        $response->compare($before->outcome->warnings, $after->outcome->warnings, 'warnings');

        $write = null;
        foreach (array_map(null, self::writes($before), self::writes($after)) as [$was, $is]) {
            if ($write === null && $was !== $is) {
                $both = new Departure($was ?? 'no such call', $is ?? 'no such call');
                $write = ['path' => 'the first write that differs', 'before' => $both->before, 'after' => $both->after];
            }
        }
        $clean = static fn (array $parts): array
            => array_map(static fn (string $it): string => Display::forTerminal(ProjectRoot::relative($it)), $parts);
        return [
            'response' => array_map($clean, $response->parts),
            'writes' => $write ? $clean($write) : null,
            'answers' => self::answers($after, $before),
        ];
    }

    /** Whether the new tape has the call at which today's code leaves the old one. If not, it took another path. */
    private static function answers(Observation $new, Observation $old): bool
    {
        $bare = static fn (string $text): string => preg_replace('/#\d+/', '#', $text);
        $calls = array_map(static fn (Exchange $it): string => $bare($it->key->text), self::exchanges($new));
        $fork = Fork::run(static function () use ($old, $calls, $bare): void {
            $asked = $bare(trim(Replay::of($old)->departure->after ?? '', '.'));
            $isIt = static fn (string $call): bool => str_contains($call, $asked);
            Fork::report($asked !== '' && array_filter($calls, $isIt) !== []);
        }, Requests::timeoutMs());
        return $fork->reports === [true];
    }

    /** @return list<Exchange> */
    private static function exchanges(Observation $request): array
    {
        [$exchanges, $known] = [[], array_fill_keys(array_keys($request->handles), true)];
        foreach (Callbacks::inReplayOrder($request->tape) as $position => $json) {
            $known += ($exchanges[] = new Exchange($json, $position, $known))->made;
        }
        return $exchanges;
    }

    /** @return list<string> */
    private static function writes(Observation $request): array
    {
        $exchanges = self::exchanges($request);
        [$selects, $writes, $numbers] = [new Selects($exchanges, []), [], []];
        foreach ($exchanges as $it) {
            if ($it->kind !== Exchange::EFFECT || $selects->has($it) || $it->call->function === Callbacks::RETURN) {
                continue;
            }
            // PHP's numbers for objects depend on how many others there are, so they are given anew.
            $renumbered = static function (array $found) use (&$numbers): string {
                return isset($found[1]) ? '#' . ($numbers[$found[1]] ?? 0) : $found[0];
            };
            $text = preg_replace_callback('/"(?:[^"\\\\]++|\\\\.)*+"|#(\d+)/s', $renumbered, $selects->form($it->key));
            $writes[] = implode(' with ', [$text ?? $it->key->text, ...array_values($it->key->hidden)]);
            $numbers = array_fill_keys(array_keys($it->made), count($writes)) + $numbers;
        }
        return $writes;
    }
}
