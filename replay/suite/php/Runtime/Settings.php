<?php

declare(strict_types=1);

namespace Asis\Runtime;

use Asis\Engine;

/** The settings of the PHP process: set for a call, watched during it and put back after it. */
final class Settings
{
    /** What a call runs under unless its observation says otherwise, whatever php.ini holds. */
    private const DEFAULTS = [
        'date.timezone' => 'UTC',
        'precision' => '14',
        'serialize_precision' => '-1',
        'display_errors' => '0',
        'html_errors' => '0',
    ];

    /** Settings of the machine, which would hamper the tests. The code only believes that it has them. */
    private const PRETENDED = '/^(memory_limit|max_execution_time|open_basedir|error_log|log_errors'
        . '|(zlib|session|xdebug|opcache)\..*)$/D';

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

    /** @var array<string, ?string>|null The ini settings as PHP started, which read() leaves out while they are so. */
    private static ?array $first = null;

    /** @var array<string, mixed> */
    private array $outer;

    /** @var array<string, mixed> */
    private array $initial;

    /** @var array<string, string> What ini_get() says of the settings that could not be made. */
    private array $pretended = [];

    /** @var array<string, string> */
    private readonly array $firstPretended;

    /**
     * @param array<string, string> $ini
     * @param bool $isRequest Whether errors are reported and displayed as recorded, not collected.
     */
    public function __construct(array $ini, bool $isRequest = false)
    {
        $this->outer = $outer = self::read();
        $isReal = static fn (string $name): bool => !preg_match(self::PRETENDED, $name) && $name !== 'error_reporting'
            && ($isRequest || ($name !== 'display_errors' && $name !== 'html_errors'));
        $real = array_filter($ini, $isReal, ARRAY_FILTER_USE_KEY) + self::DEFAULTS;
        $level = $isRequest && is_numeric($ini['error_reporting'] ?? '') ? (int) $ini['error_reporting'] : E_ALL;
        $due = ['error_reporting()' => $level, 'the time zone' => $real['date.timezone']] + $real;
        $isSet = static fn (mixed $value, string $name): bool => $value === self::among($outer, $name);
        $isReady = array_filter($due, $isSet, ARRAY_FILTER_USE_BOTH) === $due;
        $isReady || self::write($due);
        $this->initial = $isReady ? $outer : self::read();
        foreach ($ini as $name => $value) {
            if (ini_get($name) !== $value && !str_starts_with($name, 'LC_') && !str_ends_with($name, '()')) {
                $this->pretended[$name] = $value;
            }
        }
        $this->firstPretended = $this->pretended;
        LastErrors::clear();
    }

    /** @return array<string, string> Those that are real, as an observation names and spells them. */
    public static function current(): array
    {
        static $last = [null, []];
        $all = self::read();
        return ($last = $last[0] === $all ? $last : [$all, self::spelled(array_replace(self::$first, $all))])[1];
    }

    /**
     * @param array<string, mixed> $all
     * @return array<string, string>
     */
    private static function spelled(array $all): array
    {
        [$all['date.timezone'], $all['LC_ALL']] = [$all['the time zone'], $all['the locale']];
        unset($all['the time zone'], $all['the locale'], $all['display_errors'], $all['html_errors']);
        unset($all['error_reporting()']);
        $isReal = static fn (mixed $value, string $name): bool
            => is_scalar($value) && !preg_match(self::PRETENDED, $name);
        return array_map(strval(...), array_filter($all, $isReal, ARRAY_FILTER_USE_BOTH));
    }

    /** @param array<string, string> $settings Some of what current() gave. */
    public static function change(array $settings): void
    {
        $zone = array_filter(['the time zone' => $settings['date.timezone'] ?? null]);
        self::write($settings + $zone);
    }

    /** Answers ini_get() and ini_set() for a pretended setting; null for a real one. */
    public function pretend(string $name, ?string $newValue): ?string
    {
        $old = $this->pretended[$name] ?? (preg_match(self::PRETENDED, $name) ? ini_get($name) : false);
        if ($old !== false && $newValue !== null) {
            $this->pretended[$name] = $newValue;
        }
        return $old === false ? null : $old;
    }

    /** @return array<string, mixed> The settings that the call left changed, with their values. */
    public function restore(): array
    {
        $now = self::read();
        $changed = self::differing($now, $this->initial);
        $changed = $changed === [] ? [] : array_intersect_key(array_replace(self::$first, $now), $changed);
        self::write(self::differing($this->outer, $now));
        return $changed + array_diff_assoc($this->pretended, $this->firstPretended);
    }

    /**
     * @param array<string, mixed> $then
     * @param array<string, mixed> $now
     * @return array<string, mixed> The values that were otherwise then.
     */
    private static function differing(array $then, array $now): array
    {
        $found = [];
        foreach ($then === $now ? [] : array_diff_key($now, $then) + $then as $name => $_) {
            if (($value = self::among($then, $name)) !== self::among($now, $name)) {
                $found[$name] = $value;
            }
        }
        return $found;
    }

    /** @param array<string, mixed> $settings What read() gave. */
    private static function among(array $settings, string $name): mixed
    {
        return \array_key_exists($name, $settings) ? $settings[$name] : self::$first[$name] ?? null;
    }

    /** @return array<string, ?string> The extension spares ini_get_all(), which takes longer than most calls do. */
    private static function ini(): array
    {
        self::$first ??= array_map(static fn (array $it): ?string => $it['global_value'], ini_get_all());
        return Extension::isLoaded() ? Engine\changed_settings() : ini_get_all(null, false);
    }

    /** @return array<string, mixed> */
    private static function read(): array
    {
        $settings = self::ini();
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
                $name === 'the locale' => Locales::set(LC_ALL, $value),
                str_starts_with($name, 'LC_') => Locales::set(constant($name), $value),
                str_ends_with($name, '()') => self::writeThrough(substr($name, 0, -2), $value),
                $value === null => ini_restore($name),
                default => @ini_set($name, $value),
            };
        }
    }

    /** A recording has each value as a text. */
    private static function writeThrough(string $accessor, mixed $value): void
    {
        match (function_exists($accessor) ? $accessor : null) {
            null => null,
            'locale_get_default' => ini_set('intl.default_locale', $value),
            'libxml_use_internal_errors' => $accessor((bool) $value),
            default => $accessor(is_numeric($value) ? (int) $value : $value),
        };
    }
}
