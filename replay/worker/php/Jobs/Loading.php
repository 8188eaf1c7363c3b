<?php

declare(strict_types=1);

namespace Asis\Worker\Jobs;

use Asis\Boot;
use Asis\Calls\Commands;
use Asis\Engine;
use Asis\Failures\FailureKind;
use Asis\Runtime\Overlay;
use Asis\Runtime\ProjectRoot;
use Asis\Source\Outline;
use Asis\Worker\Protocol\Failure;
use Asis\Worker\Protocol\Fork;
use Asis\Worker\Protocol\Json;

/** Loads the project in the worker itself, and keeps track of what that and its forks load. */
final class Loading
{
    private const LOADING_SECONDS = 60;
    private const LEAST_STEP_MS = 30_000;

    private static bool $isLoading = false;

    /** @var array<string, mixed> */
    private static array $boot;

    /** @var array<string, int> The loaded files that asis has been told of. */
    private static array $told = [];

    /**
     * @param list<string> $ignoreSinks
     * @param array<string, mixed>|null $files
     */
    public static function start(
        string $root,
        string $fixtures,
        array $ignoreSinks,
        ?array $files,
        int $timeoutMs,
    ): void {
        [Fork::$timeoutMs, Boot::$fixtures] = [$timeoutMs, $fixtures];
        // Nothing catches a fatal error. This comes before the shutdown function that then exits.
        register_shutdown_function(static function (): void {
            if (self::$isLoading && ($error = error_get_last()) !== null) {
                $message = explode("\n", self::placed($error['message'], $error['file'], $error['line']))[0];
                Json::answer((new Failure(FailureKind::Load, $message))->forReport());
            }
        });
        Boot::start($root, $ignoreSinks, $files ?? []);
    }

    /**
     * @param array<string, mixed> $boot
     * @param list<string> $drivers
     * @param string|array{reach: list<string>} $watch
     */
    public static function load(array $boot, bool $loadsCode, array $drivers, string|array $watch): ?Failure
    {
        self::$told = array_flip(get_included_files());
        Engine\take_reads();
        match ($watch) {
            'nothing' => null,
            'points' => Engine\watch(),
            default => Engine\reach(array_flip(array_map(ProjectRoot::path(...), $watch['reach']))),
        };
        Boot::expectStories(self::$boot = $boot);
        if (!$loadsCode) {
            return null;
        }
        try {
            set_time_limit(self::LOADING_SECONDS);
            self::$isLoading = true;
            Boot::prepare($boot);
            Outline::$offLimits = array_map(ProjectRoot::path(...), $drivers);
            foreach ($boot['steps'] as $step) {
                Boot::step($step);
            }
            // What any replay sets up for itself is then there in each fork.
            Fork::load(static fn (): mixed => null);
            return null;
        } catch (\Throwable $thrown) {
            $message = self::placed($thrown->getMessage(), $thrown->getFile(), $thrown->getLine());
            $isGone = isset($step) && !is_file(ProjectRoot::path($step['file']));
            return (new Failure(FailureKind::Load, $message, lacksFile: $isGone))->forReport();
        } finally {
            self::$isLoading = false;
            set_time_limit(0);
        }
    }

    /** Loads the code in a fork of a worker that has not. */
    public static function inFork(): void
    {
        Boot::prepare(self::$boot);
        array_map(Boot::step(...), self::$boot['steps']);
    }

    /**
     * @param array{file: string, declarationsOnly?: bool} $step
     * @return array{problem?: string, suspect?: ?string, isNeedless?: bool}
     */
    public static function tryStep(array $step, bool $mayPrint): array
    {
        $file = realpath(ProjectRoot::path($step['file']));
        if (in_array($file, get_included_files(), true)) {
            return ['isNeedless' => true];
        }
        $fork = Fork::run(static function () use ($step, $mayPrint, $file): void {
            $known = get_included_files();
            try {
                if (isset($step['declarationsOnly']) && Outline::of((string) $file)?->declarations === []) {
                    Fork::report('it declares nothing');
                } elseif (trim(Boot::step($step), " \t\r\n\xef\xbb\xbf") !== '' && !$mayPrint) {
                    Fork::report('it prints');
                }
            } catch (\Throwable $failure) {
                Fork::report($failure->getMessage());
            }
            Fork::report(implode(array_slice(array_diff(get_included_files(), $known, [$file]), -1)));
        }, max(Fork::$timeoutMs, self::LEAST_STEP_MS));
        if (!$fork->hasReturned()) {
            return ['problem' => $fork->reports[0] ?? $fork->fatal ?? "it ends in a $fork->ending"];
        }
        if (count($fork->reports) > 1) {
            return ['problem' => $fork->reports[0], 'suspect' => $fork->reports[1] ?: null];
        }
        Boot::step($step);
        return ['isNeedless' => false];
    }

    /**
     * What has run, been loaded and been read since this was last asked.
     *
     * @return array{coverage: string, files: list<string>, reads: list<string>}
     */
    public static function trace(): array
    {
        $files = array_diff_key(array_flip(get_included_files()), self::$told);
        self::$told += $files;
        $files = array_values(array_filter(array_keys($files), self::isForeign(...)));
        $reads = array_values(array_filter([...Engine\take_reads(), ...Commands::$inputs], self::isForeign(...)));
        return ['coverage' => Engine\coverage()[0], 'files' => $files, 'reads' => $reads];
    }

    /** Whether a file is none of asis's own. */
    public static function isForeign(string $file): bool
    {
        return !str_starts_with($file, dirname(__DIR__, 2) . '/') && !Overlay::holds($file);
    }

    private static function placed(string $message, string $file, int $line): string
    {
        return self::isForeign($file) ? "$message in $file on line $line" : $message;
    }
}
