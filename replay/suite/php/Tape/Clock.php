<?php

declare(strict_types=1);

namespace Asis\Tape;

use Asis\Runtime\Builtin;
use Asis\Values\Dates;

/** Answers a reading of the clock that was not recorded in that form, from one that was. */
final class Clock
{
    private ?float $now = null;

    public static function reads(string $function): bool
    {
        return Builtin::has($function, 'reads-clock');
    }

    public function learn(Exchange $exchange): void
    {
        [$function, $outcome] = [$exchange->call->function, $exchange->call->outcome];
        if ($this->now !== null || !self::reads($function)) {
            return;
        }
        if ($function === 'time' || $function === 'microtime') {
            $parts = is_string($outcome->value) ? explode(' ', $outcome->value) : [$outcome->value];
            $this->now = (float) array_sum($parts);
        } elseif ($outcome->nodes !== [] && (current($exchange->call->input) ?: 'now') === 'now') {
            $state = current($outcome->nodes)->state;
            $this->now = isset($state['date']) ? (float) Dates::make(\DateTime::class, $state)->format('U.u') : null;
        }
    }

    /**
     * @param list<mixed> $arguments
     * @return array{gives: mixed}|null
     */
    public function answer(string $function, ?object $receiver, array $arguments): ?array
    {
        if ($this->now === null) {
            return null;
        }
        [$second, $first] = [(int) $this->now, $arguments[0] ?? null];
        if ($receiver instanceof \DateTimeInterface && ($first ?? 'now') === 'now') {
            $zone = $arguments[1] ?? new \DateTimeZone(date_default_timezone_get());
            Dates::adopt($receiver, date_create('@' . sprintf('%.6F', $this->now))->setTimezone($zone));
            return ['gives' => null];
        }
        return match ($function) {
            'time' => ['gives' => $second],
            'microtime' => ['gives' => $first ? $this->now : sprintf('%.8F %d', $this->now - $second, $second)],
            'date', 'gmdate', 'idate', 'strtotime' => ['gives' => $function((string) $first, $second)],
            default => null,
        };
    }
}
