<?php

declare(strict_types=1);

namespace Asis\Calls;

/** The settings of the PHP process: pinned for a call, watched during it and put back after it. */
final class Settings
{
    /** What a call runs under unless its observation says otherwise, whatever php.ini holds. */
    private const PINNED = [
        'date.timezone' => 'UTC',
        'precision' => '14',
        'serialize_precision' => '-1',
        'display_errors' => '0',
        'html_errors' => '0',
    ];

    /** Functions that return a setting when called alone, and take the same value to set it. */
    private const ACCESSORS = [
        'bcscale',
        'error_reporting',
        'libxml_use_internal_errors',
        'mb_detect_order',
        'mb_http_output',
        'mb_internal_encoding',
        'mb_language',
        'mb_regex_encoding',
        'mb_substitute_character',
    ];

    /** @var array<string, mixed> */
    private array $outer;

    /** @var array<string, mixed> */
    private array $pinned;

    /** @param array<string, string> $ini */
    public function __construct(array $ini)
    {
        $this->outer = self::read();
        $ini += self::PINNED;
        self::write(['error_reporting()' => E_ALL, 'the time zone' => $ini['date.timezone']] + $ini);
        $this->pinned = self::read();
    }

    /** @return list<string> The settings that the call left changed. */
    public function restore(): array
    {
        $now = self::read();
        $differing = static fn (array $from): array => array_filter(
            $from,
            static fn (mixed $value, string $name): bool => $value !== $now[$name],
            ARRAY_FILTER_USE_BOTH,
        );
        $changed = $now === $this->pinned ? [] : array_keys($differing($this->pinned));
        self::write($differing($this->outer));
        return $changed;
    }

    /** @return array<string, mixed> */
    private static function read(): array
    {
        $settings = ini_get_all(null, false);
        // The fence switches logging off, PHPUnit 12 redirects the log in the middle of a test,
        // and `@` leaves the reporting level here as a number.
        unset($settings['log_errors'], $settings['error_log'], $settings['error_reporting']);
        foreach (array_filter(self::ACCESSORS, function_exists(...)) as $accessor) {
            $settings["$accessor()"] = $accessor();
        }
        return $settings + ['the time zone' => date_default_timezone_get(), 'the locale' => setlocale(LC_ALL, '0')];
    }

    /** @param array<string, mixed> $settings */
    private static function write(array $settings): void
    {
        foreach ($settings as $name => $value) {
            match (true) {
                $name === 'the time zone' => date_default_timezone_set($value),
                $name === 'the locale' => setlocale(LC_ALL, $value),
                str_ends_with($name, '()') => substr($name, 0, -2)($value),
                $value === null => ini_restore($name),
                default => ini_set($name, $value),
            };
        }
    }
}
