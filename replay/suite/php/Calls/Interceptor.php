<?php

declare(strict_types=1);

namespace Asis\Calls;

use Asis\Engine;
use Asis\Fixtures\Observation;
use Asis\Runtime\Builtin;
use Asis\Runtime\Extension;
use Asis\Runtime\Settings;
use Asis\Tape\Departure;
use Asis\Tape\Environment;
use Asis\Tape\ObjectIds;
use Asis\Tape\Tape;
use Asis\Values\Handles;

/** Answers what the extension asks during one call: from the tape, or from the observation's state. */
final class Interceptor
{
    /** The extension's code for built-ins that read state. */
    private const WATCHED = 7;

    private const OF_PLATFORM = ['extension_loaded', 'get_loaded_extensions', 'phpversion'];

    /** The one that is answering. */
    public static ?self $current = null;

    public readonly ?Handles $handles;
    public readonly Platform $platform;
    public readonly Environment $environment;
    private readonly Tape $tape;
    private readonly ObjectIds $objectIds;

    public function __construct(Observation $observation)
    {
        $handles = new Handles($observation->doubles, $observation->generated);
        $this->handles = $observation->tape === [] && $observation->generated === [] ? null : $handles;
        $this->platform = new Platform($observation);
        $this->environment = new Environment($observation);
        $this->tape = new Tape($observation, $handles, $this->environment);
    }

    /**
     * @param array<int, mixed> $handles The given values, by their numbers on the tape.
     * @param array<int, ?object> $objectIds
     * @param array<int, mixed> $built All of the given objects and resources.
     */
    public function bind(array $handles, array $objectIds, array $built): void
    {
        $this->tape->give($built);
        array_walk($handles, fn (mixed $value, int $number) => $this->handles?->bind($number, $value));
        $this->objectIds = new ObjectIds($objectIds);
    }

    /** @param array<int, mixed> $built What a later step of a story is given. */
    public function give(array $built): void
    {
        $this->tape->give($built);
    }

    /** A whole request has no `$globalState` to watch. */
    public function listen(Settings $settings, ?GlobalState $globalState): void
    {
        $answer = fn (string $name, int $kind, ?object $receiver, array $arguments, mixed ...$more): ?array
            => $kind === self::WATCHED
                ? $this->ofState($name, $arguments, $settings, $globalState)
                : $this->tape->answer($name, $kind, $receiver, $arguments, ...$more);
        if (Extension::isLoaded()) {
            ($error = $this->tape->lastError()?->value) === null || Engine\set_last_error(...$error);
            Engine\answer_with($answer);
            self::$current = $this;
        }
    }

    /**
     * @param list<mixed> $arguments
     * @return array{gives: mixed}|null Null lets the built-in run.
     */
    private function ofState(string $name, array $arguments, Settings $settings, ?GlobalState $globalState): ?array
    {
        [$subject, $value] = $arguments + [null, null];
        $answer = match (true) {
            in_array($name, self::OF_PLATFORM, true) => $this->platform->answer($name, $subject),
            is_object($subject) => $this->objectIds->answer($name, $subject),
            !is_string($subject) => null,
            $name === 'define' => $globalState?->watchConstant($subject),
            $name === 'ini_get' => $settings->pretend($subject, null),
            Builtin::has($name, 'names-setting') && is_scalar($value ?? '')
                => $settings->pretend($subject, (string) $value),
            default => null,
        };
        return $answer === null ? null : ['gives' => $answer];
    }

    /** @return list<int> The places on the tape of the exchanges that were answered since this was last asked. */
    public function takeAnswered(): array
    {
        return array_splice($this->tape->answered, 0);
    }

    public function readsLastError(): bool
    {
        return $this->tape->lastError() !== null;
    }

    /** The code of the project's that a built-in ran, and that could not be run again. */
    public function missedCallback(): ?string
    {
        return $this->tape->missedCallback();
    }

    /** Stops answering, and tells where the code first left the tape. */
    public function finish(bool $ranToItsEnd): ?Departure
    {
        if (Extension::isLoaded()) {
            Engine\answer_with(null);
            self::$current = null;
        }
        return $this->tape->departure($ranToItsEnd);
    }
}
