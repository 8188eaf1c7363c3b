<?php

declare(strict_types=1);

namespace Asis\Tape;

use Asis\Engine;
use Asis\Runtime\Extension;
use Asis\Runtime\Sinks;

/** Takes the writes to ignored sinks off the tape, and answers live ones without carrying them out. */
final class SinkFilter
{
    /** @var array<int, true> The tape's numbers for ignored streams. */
    private array $recorded = [];

    /** @var array<int, true> By resource id. */
    private array $live = [];

    /** For a test that has no tape. */
    public static function listen(): void
    {
        $filter = new self();
        $answer = static fn (string $name, int $kind, ?object $receiver, array $arguments): ?array
            => $filter->answer($name, $arguments);
        if (Extension::isLoaded()) {
            Engine\answer_with(Sinks::$patterns === [] ? null : $answer);
        }
    }

    public function drops(Exchange $exchange): bool
    {
        if (Sinks::$patterns === []) {
            return false;
        }
        $isDropped = isset($this->recorded[$exchange->key->handle])
            || Sinks::covers($exchange->call->function, array_values($exchange->call->input));
        $this->recorded = $isDropped
            ? $this->recorded + $exchange->made
            : array_diff_key($this->recorded, $exchange->made);
        return $isDropped;
    }

    /**
     * @param list<mixed> $arguments
     * @return array{gives: mixed}|null What the built-in gives when it succeeds.
     */
    public function answer(string $function, array $arguments): ?array
    {
        $isOnStream = is_resource($arguments[0] ?? null) && isset($this->live[get_resource_id($arguments[0])]);
        if (Sinks::$patterns === [] || (!$isOnStream && !Sinks::covers($function, $arguments))) {
            return null;
        }
        if ($function === 'fopen') {
            $this->live[get_resource_id($stream = Engine\stream())] = true;
            return ['gives' => $stream];
        }
        $writes = in_array($function, ['fwrite', 'fputs', 'file_put_contents'], true) && is_string($arguments[1]);
        return ['gives' => $writes ? strlen($arguments[1]) : true];
    }
}
