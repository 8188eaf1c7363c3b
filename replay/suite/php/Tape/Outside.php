<?php

declare(strict_types=1);

namespace Asis\Tape;

use Asis\Calls\Platform;
use Asis\Calls\Roots;
use Asis\Calls\Settings;
use Asis\Engine;
use Asis\Fence;
use Asis\Fixtures\Observation;

/** Answers what the extension asks during one call: from the tape, or from the observation's state. */
final class Outside
{
    /** The extension's code for built-ins that read state. */
    private const WATCHED = 7;

    private const OF_PLATFORM = ['extension_loaded', 'get_loaded_extensions', 'phpversion'];

    public readonly ?Handles $handles;
    public readonly Platform $platform;
    public readonly Environment $environment;
    private readonly Tape $tape;
    private readonly ObjectIds $objectIds;

    public function __construct(Observation $observation)
    {
        $handles = new Handles($observation->doubles);
        $this->handles = $observation->tape === [] ? null : $handles;
        $this->platform = new Platform($observation);
        $this->environment = new Environment($observation);
        $this->tape = new Tape($observation, $handles, $this->environment);
    }

    /**
     * @param array<int, mixed> $handles The given values, by their numbers on the tape.
     * @param array<int, ?object> $objectIds
     */
    public function introduce(array $handles, array $objectIds): void
    {
        array_walk($handles, fn (mixed $value, int $number) => $this->handles?->bind($number, $value));
        $this->objectIds = new ObjectIds($objectIds);
    }

    /** A whole request has no `$roots` to watch. */
    public function listen(Settings $settings, ?Roots $roots): void
    {
        $answer = fn (string $name, int $kind, ?object $receiver, array $arguments, array $hidden, bool $mayRun): ?array
            => $kind === self::WATCHED
                ? $this->ofState($name, $arguments, $settings, $roots)
                : $this->tape->answer($name, $kind, $receiver, $arguments, $hidden, $mayRun);
        if (Fence::isUp()) {
            Engine\answer_with($answer);
        }
    }

    /**
     * @param list<mixed> $arguments
     * @return array{gives: mixed}|null Null lets the built-in run.
     */
    private function ofState(string $name, array $arguments, Settings $settings, ?Roots $roots): ?array
    {
        [$subject, $value] = $arguments + [null, null];
        $answer = match (true) {
            in_array($name, self::OF_PLATFORM, true) => $this->platform->answer($name, $subject),
            is_object($subject) => $this->objectIds->answer($name, $subject),
            !is_string($subject) => null,
            $name === 'define' => $roots?->watchConstant($subject),
            $name === 'ini_get' => $settings->pretend($subject, null),
            Builtin::has($name, 'names-setting') && is_scalar($value ?? '')
                => $settings->pretend($subject, (string) $value),
            default => null,
        };
        return $answer === null ? null : ['gives' => $answer];
    }

    /** The code of the project's that a built-in ran, and that could not be run again. */
    public function missedCallback(): ?string
    {
        return $this->tape->missedCallback;
    }

    /** @return list<string> How the code departed from the tape. */
    public function finish(bool $ranToItsEnd): array
    {
        if (Fence::isUp()) {
            Engine\answer_with(null);
        }
        return $this->tape->departures($ranToItsEnd);
    }
}
