<?php

declare(strict_types=1);

namespace Asis\Tape;

use Asis\Runtime\Builtin;
use Asis\Values\Dates;

/** Answers a reading of the clock that was not recorded in that form, from the instant of one that was. */
final class Clock
{
    /** @var array<int, float> The first instant of each period: the number of effects before it. */
    private array $instants = [];

    public static function reads(string $function): bool
    {
        return Builtin::has($function, 'reads-clock');
    }

    public function learn(Exchange $exchange, int $period): void
    {
        $isNews = !isset($this->instants[$period]) && $exchange->kind === Exchange::READ;
        if ($isNews && self::reads($exchange->call->function) && ($now = self::instantOf($exchange)) !== null) {
            $this->instants[$period] = $now;
        }
    }

    private static function instantOf(Exchange $exchange): ?float
    {
        [$function, $outcome] = [$exchange->call->function, $exchange->call->outcome];
        if ($function === 'time' || $function === 'microtime') {
            return (float) array_sum(is_string($outcome->value) ? explode(' ', $outcome->value) : [$outcome->value]);
        }
        $state = current($outcome->nodes)->state ?? [];
        $date = isset($state['date']) ? Dates::make(\DateTime::class, $state) : null;
        if ($date !== null && (current($exchange->call->input) ?: 'now') === 'now') {
            return (float) $date->format('U.u');
        }
        // A date that was worked out from now has kept its microseconds, if they mattered.
        $second = $outcome->state['hidden']['now'] ?? null;
        return $second === null ? null : $second + (float) $date?->format('0.u');
    }

    /**
     * @param list<mixed> $arguments
     * @return array{gives: mixed}|null
     */
    public function answer(string $function, ?object $receiver, array $arguments, int $period): ?array
    {
        if ($this->instants === [] || !self::reads($function)) {
            return null;
        }
        $later = array_filter($this->instants, static fn (int $it): bool => $it >= $period, ARRAY_FILTER_USE_KEY);
        $now = $later === [] ? end($this->instants) : reset($later);
        [$second, $first] = [(int) $now, $arguments[0] ?? null];
        if ($receiver instanceof \DateTimeInterface) {
            $date = self::date($now, ...$arguments);
            $date === null || Dates::adopt($receiver, $date);
            return $date === null ? null : ['gives' => null];
        }
        $answer = match ($function) {
            'time' => $second,
            'microtime' => $first ? $now : sprintf('%.8F %d', $now - $second, $second),
            'date', 'gmdate', 'idate', 'strtotime' => $function((string) $first, $second),
            'getdate' => getdate($second),
            'localtime' => localtime($second, (bool) ($arguments[1] ?? false)),
            'mktime', 'gmmktime' => $function(...self::fields($function === 'mktime', $second, $arguments)),
            'date_create' => self::date($now, ...$arguments),
            'date_create_immutable' => ($date = self::date($now, ...$arguments))
                ? \DateTimeImmutable::createFromMutable($date)
                : null,
            default => null,
        };
        return $answer === null ? null : ['gives' => $answer];
    }

    /** What the constructor makes of the text at that instant. Null for one that names its own zone. */
    private static function date(float $now, mixed $text = null, mixed $zone = null): ?\DateTime
    {
        $text = trim((string) $text) ?: 'now';
        $parsed = date_parse($text);
        $zone ??= new \DateTimeZone(date_default_timezone_get());
        if ($parsed['error_count'] > 0 || $parsed['is_localtime'] || !$zone instanceof \DateTimeZone) {
            return null;
        }
        $date = date_create('@' . sprintf('%.6F', $now))->setTimezone($zone);
        // Unlike modify(), the constructor starts a day that is named at midnight.
        if ($parsed['hour'] === false && ($parsed['year'] || $parsed['month'] || $parsed['day'])) {
            $date->setTime(0, 0);
        }
        return $date->modify($text);
    }

    /**
     * @param list<mixed> $arguments
     * @return list<int> All six of mktime()'s.
     */
    private static function fields(bool $isLocal, int $second, array $arguments): array
    {
        $fields = explode(' ', $isLocal ? date('G i s n j Y', $second) : gmdate('G i s n j Y', $second));
        return array_map(static fn (string $now, mixed $given): int => (int) ($given ?? $now), $fields, $arguments);
    }

    /**
     * Parses the text of a date that the tape has answered for, so that date_get_last_errors() knows of it.
     *
     * @param list<mixed> $arguments
     */
    public static function leaveErrors(string $function, array $arguments): void
    {
        [$first, $second] = array_filter($arguments, is_string(...)) + ['', null];
        if (self::reads($function) && (str_starts_with($function, 'date_') || str_starts_with($function, 'DateTime'))) {
            $second === null ? date_create($first) : date_create_from_format($first, $second);
        }
    }
}
