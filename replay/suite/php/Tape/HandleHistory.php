<?php

declare(strict_types=1);

namespace Asis\Tape;

use Asis\Runtime\Builtin;

/** Tells reads with the same arguments apart, by what had happened on their handle before. */
final class HandleHistory
{
    /** The name of the hidden input. */
    private const LAST_CALL = 'the last call';

    /** @var array<int, int> For each handle, how often it has been made or fetched from. */
    private array $moves = [];

    /** @var array<int, string> The last call on each handle, as far as the tape has been read. */
    private array $recorded = [];

    /** @var array<int, string> The same, as far as the code has come. */
    private array $replayed = [];

    /** Takes the tape's exchanges in order. */
    public function learn(Exchange $exchange): void
    {
        $handle = $exchange->key->handle;
        $exchange->earlierMoves = $this->moves[$handle] ?? 0;
        foreach (array_keys($exchange->made + ($exchange->kind === Exchange::FETCH ? [$handle => true] : [])) as $it) {
            $this->moves[$it] = ($this->moves[$it] ?? 0) + 1;
        }
        self::complete($exchange->call->function, $exchange->key, $this->recorded);
        self::note($exchange, $this->recorded);
    }

    /** Adds the last call to the inputs of a live call that reports on it. */
    public function inform(string $name, CallKey $key): void
    {
        self::complete($name, $key, $this->replayed);
    }

    /** Notes that the code has made this call. */
    public function pass(Exchange $exchange): void
    {
        self::note($exchange, $this->replayed);
    }

    /** @param array<int, string> $lastCalls */
    private static function complete(string $name, CallKey $key, array $lastCalls): void
    {
        if ($key->handle !== 0 && Builtin::has($name, 'reports-last-call')) {
            $key->hidden[self::LAST_CALL] = $lastCalls[$key->handle] ?? 'none';
        }
    }

    /** @param array<int, string> $lastCalls */
    private static function note(Exchange $exchange, array &$lastCalls): void
    {
        if ($exchange->kind !== Exchange::CALLBACK && !isset($exchange->key->hidden[self::LAST_CALL])) {
            $lastCalls[$exchange->key->handle] = $exchange->key->text;
        }
    }
}
