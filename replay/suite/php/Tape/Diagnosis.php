<?php

declare(strict_types=1);

namespace Asis\Tape;

use Asis\Fixtures\Observation;
use Asis\Runtime\Builtin;

/** Works out where the code first left the tape, and which recorded call to show beside its own. */
final class Diagnosis
{
    private ?Departure $departure = null;

    public function __construct(
        private readonly Observation $observation,
        private readonly Matcher $matcher,
        private readonly Effects $effects,
        private readonly Reads $reads,
        private readonly Fetches $fetches,
    ) {
    }

    /** Only the first departure is kept. */
    public function depart(string $recorded, string $actual): null
    {
        $this->departure ??= new Departure($recorded, $actual);
        return null;
    }

    /** For a call that the tape has no answer to. `$nearest` is the recorded one to show, if that is known. */
    public function explain(string $name, bool $isEffect, CallKey $key, bool $mayRun, ?Exchange $nearest): void
    {
        if ($this->departure !== null) {
            return;
        }
        $misleads = $mayRun && $this->wouldMislead($name, $isEffect, $key);
        $next = $this->effects->next();
        $nearest ??= $next?->key->text === $key->text ? $next : $this->nearest($name, $key) ?? $next;
        if ($nearest?->key->text !== $key->text) {
            // Where the tape has nothing to show, the fence names the call that it stops.
            if ($mayRun ? $misleads : $nearest !== null || ($key->sql !== null && $key->handle !== 0)) {
                $this->depart($nearest?->key->text ?? 'no such call', $key->text);
            }
        } elseif (($input = $this->matcher->otherInput($nearest, $key)) !== null) {
            $show = static fn (CallKey $it): string => "$it->text with $input {$it->hidden[$input]}";
            $this->depart($show($nearest->key), $show($key));
        } elseif (!$mayRun || $misleads) {
            $skipped = $this->fetches->skippedBefore($nearest);
            $this->depart($skipped?->key->text ?? "$key->text at another position", $key->text);
        }
    }

    /** For a built-in that may run: whether the tape's later answers, or its own, would then be wrong. */
    private function wouldMislead(string $name, bool $isEffect, CallKey $key): bool
    {
        // A tape of format 2 holds none of these, and no read of a ZipArchive's properties.
        $isOfProperty = static fn (string $text): bool => str_contains(strstr("$text(", '(', true), '::$');
        return match (true) {
            Builtin::constructs($name) => false,
            $isOfProperty($name) && isset($this->observation->handles[$key->handle])
                => array_filter($this->reads->keys(), $isOfProperty) !== [],
            $key->handle !== 0 => true,
            // It changes or makes only objects that the tape does not know, and so cannot answer for.
            $key->handles !== [] || self::givesObject($name) => false,
            default => $isEffect && $this->observation->sapi !== null && $this->observation->php !== [],
        };
    }

    private static function givesObject(string $name): bool
    {
        $type = function_exists($name) ? (new \ReflectionFunction($name))->getReturnType() : null;
        $types = $type instanceof \ReflectionUnionType ? $type->getTypes() : array_filter([$type]);
        return array_filter($types, static fn (\ReflectionNamedType $it): bool => !$it->isBuiltin()) !== [];
    }

    /** The read or fetch of the same built-in that was due, and is most like the call. */
    private function nearest(string $name, CallKey $key): ?Exchange
    {
        $fetch = array_filter([$this->fetches->next($key->handle)]);
        $due = [...$fetch, ...$this->reads->within($this->effects->done())];
        $due = array_filter($due, static fn (Exchange $it): bool => $it->call->function === $name);
        $likeness = static fn (Exchange $it): int => strspn($it->key->text ^ $key->text, "\0");
        usort($due, static fn (Exchange $first, Exchange $second): int => $likeness($second) <=> $likeness($first));
        return $due[0] ?? null;
    }

    /** Code that ran to its end has also left the tape if it did not make all that it had to. */
    public function departure(bool $ranToItsEnd): ?Departure
    {
        $unmade = $ranToItsEnd ? $this->effects->next() ?? $this->unmadeFetch() : null;
        return $this->departure ?? ($unmade === null ? null : new Departure($unmade->key->text, 'no such call'));
    }

    /** The caller goes on with a stream or result that it passed or got, from where the call left it. */
    private function unmadeFetch(): ?Exchange
    {
        $handedOn = array_column(array_column($this->observation->outcome->nodes, 'state'), 'handle');
        $handles = [...array_keys($this->observation->handles), ...$handedOn];
        return current(array_filter(array_map($this->fetches->next(...), $handles))) ?: null;
    }
}
