<?php

declare(strict_types=1);

namespace Asis\Values;

/** The state of dates, zones, intervals and periods. No method that a subclass overrides is called. */
final class Dates
{
    private const BASES = [
        \DateTime::class,
        \DateTimeImmutable::class,
        \DateTimeZone::class,
        \DateInterval::class,
        \DatePeriod::class,
    ];

    /** Unserializing sets some of these to -1 if they are left out. */
    private const RULES = [
        'weekday', 'weekday_behavior', 'have_weekday_relative', 'first_last_day_of',
        'special_type', 'special_amount', 'have_special_relative',
    ];

    public static function covers(string $class): bool
    {
        return self::base($class) !== null;
    }

    private static function base(string $class): ?string
    {
        foreach (self::BASES as $base) {
            if (is_a($class, $base, true)) {
                return $base;
            }
        }
        return null;
    }

    private static function call(object $object, string $method, mixed ...$arguments): mixed
    {
        return (new \ReflectionMethod(self::base($object::class), $method))->invoke($object, ...$arguments);
    }

    /** @return array<string, mixed> */
    public static function read(object $object): array
    {
        try {
            return match (true) {
                $object instanceof \DateTimeInterface => ['date' => self::timeText($object)],
                $object instanceof \DateTimeZone => ['zone' => timezone_name_get($object)],
                $object instanceof \DateInterval => self::readInterval($object) + Insides::read($object),
                default => self::readPeriod(self::call($object, '__serialize')) + Insides::read($object),
            };
        } catch (\Error) {
            return []; // Its constructor never ran.
        }
    }

    private static function timeText(\DateTimeInterface $time): string
    {
        $offset = date_offset_get($time);
        $clock = gmdate($offset % 60 === 0 ? 'H:i' : 'H:i:s', abs($offset));
        $zone = timezone_name_get(date_timezone_get($time));
        $isOffset = $zone[0] === '+' || $zone[0] === '-';
        return date_format($time, 'Y-m-d H:i:s.u ') . ($offset < 0 ? '-' : '+') . $clock . ($isOffset ? '' : " $zone");
    }

    /** @return array<string, mixed> */
    private static function readInterval(\DateInterval $interval): array
    {
        $fields = self::call($interval, '__serialize');
        if ($fields['from_string']) {
            return ['phrase' => $fields['date_string']];
        }
        $span = array_intersect_key($fields, array_flip(['y', 'm', 'd', 'h', 'i', 's']));
        $span += ['us' => (int) round($fields['f'] * 1e6), 'invert' => $fields['invert']];
        return ['interval' => $span + ($fields['days'] === false ? [] : ['days' => $fields['days']])];
    }

    /**
     * @param array<string, mixed> $fields
     * @return array<string, mixed>
     */
    private static function readPeriod(array $fields): array
    {
        $times = array_map(self::timeText(...), array_filter(['start' => $fields['start'], 'end' => $fields['end']]));
        return ['of' => $fields['start']::class] + $times + self::readInterval($fields['interval']) + [
            'recurrences' => $fields['recurrences'],
            'includesStart' => $fields['include_start_date'],
            'includesEnd' => $fields['include_end_date'],
        ];
    }

    /**
     * @param class-string $class
     * @param array<string, mixed> $state
     */
    public static function make(string $class, array $state): object
    {
        if (isset($state['date'])) {
            return self::makeTime($class, $state['date']);
        }
        $object = (new \ReflectionClass($class))->newInstanceWithoutConstructor();
        if ($state === []) {
            return $object;
        }
        match (self::base($class)) {
            \DateTimeZone::class => self::call($object, '__construct', $state['zone']),
            \DateInterval::class => self::call($object, '__unserialize', self::intervalFields($state)),
            default => self::call($object, '__unserialize', [
                'start' => self::makeTime($state['of'], $state['start']),
                'current' => null,
                'end' => isset($state['end']) ? self::makeTime($state['of'], $state['end']) : null,
                'interval' => self::make(\DateInterval::class, $state),
                'recurrences' => $state['recurrences'],
                'include_start_date' => $state['includesStart'],
                'include_end_date' => $state['includesEnd'],
            ]),
        };
        return $object;
    }

    /** Does what the constructor of `$time` would have done, had it found the time of `$model`. */
    public static function adopt(\DateTimeInterface $time, \DateTimeInterface $model): void
    {
        self::call($time, '__construct', date_format($model, 'Y-m-d H:i:s.u'), date_timezone_get($model));
    }

    /** @param class-string $class */
    private static function makeTime(string $class, string $text): \DateTimeInterface
    {
        [$day, $time, $offset, $zone] = explode(' ', $text) + [3 => null];
        $local = date_create_from_format('!X-m-d H:i:s.u e', "$day $time +00:00");
        $seconds = (new \DateTimeZone($offset))->getOffset($local);
        $instant = $local->modify(sprintf('%+d seconds', -$seconds))->setTimezone(new \DateTimeZone($zone ?? $offset));
        return $class::createFromInterface($instant);
    }

    /**
     * @param array<string, mixed> $state
     * @return array<string, mixed>
     */
    private static function intervalFields(array $state): array
    {
        if (isset($state['phrase'])) {
            return ['from_string' => true, 'date_string' => $state['phrase']];
        }
        $span = $state['interval'];
        // PHP 8.2 truncates this fraction, so it is aimed past the microsecond.
        $fraction = ($span['us'] + ($span['us'] <=> 0) / 4) / 1e6;
        unset($span['us']);
        return $span + ($state['rules'] ?? []) + array_fill_keys(self::RULES, 0) + ['f' => $fraction, 'days' => false];
    }
}
