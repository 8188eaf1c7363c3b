<?php

declare(strict_types=1);

namespace Asis\Worker\Jobs;

use Asis\Calls\Replay;
use Asis\Engine;
use Asis\Fixtures\Decoder;
use Asis\Runtime\Overlay;
use Asis\Worker\Protocol\Fork;
use Asis\Worker\Protocol\Json;
use Asis\Worker\Stories\Biographer;

/**
 * Replays outer observations for the calls within them. The worker has loaded nothing, so no function has run unseen.
 * A fork takes one observation that loads the code itself, or any number of others.
 */
final class Carving
{
    /**
     * @param list<array<string, mixed>> $outers
     * @return list<array{survey: string, coverage: string}>
     */
    public static function survey(array $outers, bool $isCold, ?string $session): array
    {
        return self::each($outers, $isCold, $session, self::watch(...), static function (\Closure $replay): array {
            Engine\survey('');
            Engine\coverage();
            $replay();
            return ['survey' => Engine\surveyed(), 'coverage' => Engine\coverage()[0]];
        });
    }

    /**
     * @param list<array<string, mixed>> $outers
     * @return Json For each, the stories of the objects within it.
     */
    public static function follow(array $outers): Json
    {
        $biographer = null;
        $listen = static function () use (&$biographer): void {
            $biographer = new Biographer();
        };
        $follow = static function (\Closure $replay) use (&$biographer): Json {
            $replay();
            return Json::of($biographer->take());
        };
        return Json::of(self::each($outers, false, null, $listen, $follow));
    }

    /**
     * @param list<array<string, mixed>> $outers
     * @param list<string> $calls
     * @return list<string>
     */
    public static function plan(array $outers, array $calls, bool $isCold): array
    {
        $plan = static function (\Closure $replay, int $at) use ($calls): string {
            Engine\survey($calls[$at]);
            $replay();
            return base64_encode(Engine\surveyed());
        };
        return self::each($outers, $isCold, null, self::watch(...), $plan);
    }

    /**
     * @param list<array<string, mixed>> $outers
     * @param list<array{int, string}> $calls
     */
    public static function carve(array $outers, array $calls, string $session, bool $isWhole, bool $isCold): void
    {
        $copy = static function (\Closure $replay, int $at) use ($calls, $isWhole): void {
            [$outer, $plan] = $calls[$at];
            Engine\carve($isWhole ? $plan : base64_decode($plan), $isWhole, $outer);
            $replay();
        };
        self::each($outers, $isCold, $session, null, $copy);
    }

    private static function watch(): void
    {
        Engine\watch();
        Engine\survey('');
    }

    /**
     * @param list<array<string, mixed>> $outers
     * @param ?\Closure $start Runs before any of the code is loaded.
     * @return list<mixed> What the work gave for each, up to one that ends the fork.
     */
    private static function each(array $outers, bool $isCold, ?string $session, ?\Closure $start, \Closure $work): array
    {
        $all = static function () use ($outers, $isCold, $session, $start, $work): void {
            $isCold && Overlay::startCold();
            $session === null || Engine\record_into($session);
            $start && $start();
            isset($outers[0]['sapi']) || Loading::inFork();
            foreach ($outers as $at => $outer) {
                $observation = Decoder::observation($outer);
                Fork::report($work(static fn (): Replay => Replay::of($observation), $at));
            }
            $session === null || Engine\record_into(null);
        };
        $timeoutMs = Requests::timeoutMs();
        return ($isCold ? Fork::once($all, $timeoutMs, false) : Fork::run($all, $timeoutMs))->reports;
    }
}
