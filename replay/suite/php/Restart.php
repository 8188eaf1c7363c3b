<?php

declare(strict_types=1);

namespace Asis;

use Asis\Runtime\Extension;
use Asis\Runtime\Fence;

/** Starts a run that lacks the extension anew, under `asis exec`. */
final class Restart
{
    /** Does not return if asis can be found, and works with this PHP. */
    public static function underAsis(): void
    {
        // `asis exec` sets the variable, so that a restart never leads to another.
        if (Extension::isLoaded() || getenv('ASIS_BINARY') !== false || !self::isPossible() || !self::isRunOfSuite()) {
            return;
        }
        $asis = self::find();
        $test = "exit(function_exists('Asis\\Engine\\stopped_early') ? 0 : 1);";
        $trial = ['exec', '--', PHP_BINARY, '-d', 'xdebug.mode=off', '-r', $test];
        if ($asis === null || self::run([$asis, ...$trial], [['null'], ['null'], ['null']]) !== 0) {
            return;
        }
        $arguments = ['exec', '--', PHP_BINARY, ...array_slice(self::commandLine(), 1)];
        if (function_exists('pcntl_exec')) {
            pcntl_exec($asis, $arguments);
        }
        $status = self::run([$asis, ...$arguments], []);
        // Composer's files may have left shutdown functions.
        Fence::atShutdown();
        exit($status);
    }

    /** PHPUnit's own child has read its script from standard input, and cannot read it again. */
    private static function isPossible(): bool
    {
        return PHP_SAPI === 'cli' && function_exists('proc_open') && @is_readable('/proc/self/cmdline')
            && !function_exists('__phpunit_run_isolated_test');
    }

    /** A run of all of a project's tests is left as it is, since its others may need a real database. */
    private static function isRunOfSuite(): bool
    {
        $isInSuite = static fn (string $path): bool => str_starts_with(realpath($path) . '/', dirname(__DIR__) . '/');
        $values = preg_replace('/^(--[a-z-]+=|-c)/', '', array_slice(self::commandLine(), 1));
        $loader = array_slice(debug_backtrace(DEBUG_BACKTRACE_IGNORE_ARGS), 3, 1)[0]['class'] ?? '';
        return array_filter(['.', ...array_filter($values)], $isInSuite) !== [] || str_starts_with($loader, 'PHPUnit');
    }

    /** @return list<string> With PHP's own options, which $argv lacks. */
    private static function commandLine(): array
    {
        return explode("\0", substr(file_get_contents('/proc/self/cmdline'), 0, -1));
    }

    /** The project's own comes first. An IDE's PATH often lacks the folders that a shell's profile adds. */
    private static function find(): ?string
    {
        $plan = json_decode(file_get_contents(__DIR__ . '/boot.json'), true);
        $bin = $plan['bin'] ?? 'vendor/bin';
        $composers = str_starts_with($bin, '/') ? $bin : dirname(__DIR__) . '/' . ($plan['root'] ?? '') . "/$bin";
        $home = getenv('HOME');
        $usual = $home ? ["$home/.local/bin", "$home/.cargo/bin"] : [];
        foreach ([$composers, ...explode(':', (string) getenv('PATH')), ...$usual] as $folder) {
            if (str_starts_with($folder, '/') && @is_file("$folder/asis") && is_executable("$folder/asis")) {
                return "$folder/asis";
            }
        }
        return null;
    }

    /**
     * @param list<string> $command
     * @param list<list<string>> $streams Those that are not given are inherited.
     */
    private static function run(array $command, array $streams): int
    {
        $process = proc_open($command, $streams, $pipes);
        return $process === false ? 255 : proc_close($process);
    }
}
