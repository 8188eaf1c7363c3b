<?php

declare(strict_types=1);

namespace Asis\Tape;

use Asis\Values\LineNumbers;
use Asis\Values\Secrets;

/** Decides whether a live call is the same as a recorded one, but for line numbers and secrets. */
final class Matcher
{
    /** @var list<string> As keys spell them. */
    private readonly array $standIns;

    /** @var array<string, string> For a key that holds real secrets, the recorded one. */
    private array $pairs = [];

    /** @var array<int|string, string> What each stand-in has stood for so far. */
    private array $secrets = [];

    /**
     * @param list<string> $standIns
     * @param array<int|string, string> $pinned See Secrets.
     */
    public function __construct(array $standIns, private readonly array $pinned, private readonly Fetches $fetches)
    {
        $this->standIns = array_map(static fn (string $it): string => addcslashes($it, '"\\'), $standIns);
    }

    public function fits(string $recorded, string $actual): bool
    {
        return $recorded === $actual
            || LineNumbers::strip($recorded) === LineNumbers::strip($actual)
            || $this->fitsButForSecrets($recorded, $actual);
    }

    /** The code may hold the real secret where the recording has a stand-in. */
    private function fitsButForSecrets(string $recorded, string $actual): bool
    {
        $text = Secrets::mask($this->pinned, $recorded, $actual, isQuoted: true);
        if ($text === $recorded || $this->standIns === []) {
            return $text === $recorded;
        }
        $found = Secrets::match($this->standIns, $recorded, $text);
        return $found !== null && $this->bind($recorded, $found);
    }

    /**
     * A stand-in may stand for any secret, but for only one in a replay.
     *
     * @param list<string> $found What is in the place of each stand-in.
     */
    private function bind(string $recorded, array $found): bool
    {
        $quoted = array_map(static fn (string $it): string => preg_quote($it, '/'), $this->standIns);
        preg_match_all('/' . implode('|', $quoted) . '/', $recorded, $standIns);
        $secrets = $this->secrets;
        // Where two follow each other, nothing shows where one ends.
        foreach (count($standIns[0]) === count($found) ? $standIns[0] : [] as $at => $standIn) {
            if (($secrets[$standIn] ??= $found[$at]) !== $found[$at]) {
                return false;
            }
        }
        $this->secrets = $secrets;
        return true;
    }

    /** The name of a hidden input that differs. One that is not known on both sides cannot. */
    public function otherInput(Exchange $exchange, CallKey $key): ?string
    {
        foreach (array_intersect_key($exchange->key->hidden, $key->hidden) as $name => $recorded) {
            if (!$this->fits($recorded, $key->hidden[$name])) {
                return $name;
            }
        }
        return null;
    }

    /** For an exchange with the same arguments: whether all else that it depends on is as recorded. */
    public function admits(Exchange $exchange, CallKey $key): bool
    {
        return $this->otherInput($exchange, $key) === null && $this->fetches->skippedBefore($exchange) === null;
    }

    /**
     * The text under which the call is recorded, or would be. Calls that differ only in their secrets
     * look alike, so they pair off with the recorded ones in order.
     *
     * @param array<string, mixed> $recorded
     */
    public function among(array $recorded, CallKey $key): string
    {
        $text = $this->pairs[$key->text] ?? $key->text;
        if (isset($recorded[$text]) || ($this->standIns === [] && $this->pinned === [])) {
            return $text;
        }
        $start = strstr($text, '(', true);
        foreach (array_keys(array_diff_key($recorded, array_flip($this->pairs))) as $other) {
            if (str_starts_with($other, $start) && $this->fitsButForSecrets($other, $key->text)) {
                return $this->pairs[$text] = $other;
            }
        }
        return $text;
    }
}
