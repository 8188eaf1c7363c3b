<?php

declare(strict_types=1);

namespace Asis\Calls;

use Asis\Engine;
use Asis\Fixtures\Observation;
use Asis\Fixtures\Outcome;
use Asis\Runtime\ErrorLevels;
use Asis\Runtime\ProjectRoot;
use Asis\Source\VirtualFile;

/** Runs an entry script as its request did, in a process that has loaded none of the project. */
final class Request
{
    private const CONSOLE = ['STDOUT' => 'php://stdout', 'STDERR' => 'php://stderr'];

    /** Returns the exit status or the fatal error's message, and fills in the rest of the outcome. */
    public static function serve(Observation $observation, Platform $platform, Outcome $outcome): int|string
    {
        $script = ProjectRoot::path($observation->function);
        if ($observation->sapi !== 'cli') {
            require_once __DIR__ . '/server_functions.php';
        }
        if ($observation->sapi === 'fpm-fcgi') {
            require_once __DIR__ . '/fpm_functions.php';
        }
        [$folder, $loaders] = [getcwd(), spl_autoload_functions()];
        $runners = array_filter($loaders, self::isRunnersLoader(...));
        array_map(spl_autoload_unregister(...), $runners);
        $recorded = ProjectRoot::asToday($observation->php['directory'] ?? '');
        chdir(is_dir($recorded) ? $recorded : ($observation->sapi === 'cli' ? ProjectRoot::$today : dirname($script)));
        $buffering = (int) ($observation->settings['output_buffering'] ?? 0);
        $settings = $observation->php['settings'] ?? [];
        $isCompressed = !in_array(strtolower($settings['zlib.output_compression'] ?? ''), ['', '0', 'off'], true);
        $handler = $isCompressed ? 'ob_gzhandler' : $settings['output_handler'] ?? '';

        $streams = self::setStreams(self::ofConsole());
        $platform->enter();
        [$result, $body, $errors] = Engine\serve(
            $observation->source === null ? $script : VirtualFile::url($script, $observation->source),
            $observation->sapi,
            $buffering,
            $handler,
            $observation->php !== [],
            $platform->diagnostics(),
        );
        $platform->leave();
        self::setStreams($streams);

        chdir($folder);
        array_map(static fn (callable $loader): bool => spl_autoload_register($loader, true, true), $runners);
        $outcome->printed = self::readable($observation, $body);
        $outcome->ending = Outcome::EXITED;
        foreach ($errors as [$level, $message]) {
            if (!isset(ErrorLevels::NAMES[$level]) && $result === 255) {
                [$outcome->ending, $result] = [Outcome::FATAL, self::withoutTrace($message)];
            } elseif (isset(ErrorLevels::NAMES[$level]) && $level !== E_DEPRECATED) {
                $outcome->warnings[] = ErrorLevels::NAMES[$level] . ": $message";
            }
        }
        return $result;
    }

    /**
     * In a test's own process PHPUnit has these in memory, where writes would pass the tape by and be printed.
     *
     * @return array<string, resource> By constant.
     */
    private static function ofConsole(): array
    {
        $replaced = array_intersect_key(self::CONSOLE, get_defined_constants(true)['user'] ?? []);
        // Letting one go would close the process's own.
        static $opened;
        return $opened ??= array_map(static fn (string $url): mixed => fopen($url, 'w'), $replaced);
    }

    /**
     * @param array<string, resource> $streams By constant.
     * @return array<string, resource> Those that were there.
     */
    private static function setStreams(array $streams): array
    {
        foreach ($streams as $name => $stream) {
            $streams[$name] = constant($name);
            Engine\undefine($name);
            define($name, $stream);
        }
        return $streams;
    }

    /** A body as the client reads it. Its compressed bytes depend on the version of zlib. */
    public static function readable(Observation $observation, string $body): string
    {
        $isCompressed = $observation->php !== [] && str_starts_with($body, "\x1f\x8b") && function_exists('gzdecode');
        return $isCompressed && ($plain = @gzdecode($body)) !== false ? $plain : $body;
    }

    /** A fatal error's message without its stack trace. */
    public static function withoutTrace(string $message): string
    {
        return explode("\nStack trace:", $message)[0];
    }

    /** Whether it is PHPUnit's autoloader, which may have its own copy of one of the project's libraries. */
    private static function isRunnersLoader(mixed $loader): bool
    {
        $file = is_callable($loader) ? (string) (new \ReflectionFunction($loader(...)))->getFileName() : '';
        return $file !== '' && !str_starts_with($file, ProjectRoot::$today . '/')
            && dirname($file) !== dirname(__DIR__);
    }
}
