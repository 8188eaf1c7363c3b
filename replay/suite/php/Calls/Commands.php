<?php

declare(strict_types=1);

namespace Asis\Calls;

use Asis\Engine;
use Asis\Failures\Display;
use Asis\Failures\Unavailable;
use Asis\Fixtures\Observation;
use Asis\Runtime\Fence;
use Asis\Runtime\Overlay;
use Asis\Runtime\ProjectRoot;
use Asis\Tape\Environment;

/** Runs the commands with which a deployment makes its caches, such as `artisan config:cache`, on today's code. */
final class Commands
{
    private const TIMEOUT_MS = 60_000;

    /** @var list<string> What they have loaded and read. */
    public static array $inputs = [];

    /** Each runs in a fork, inside the fence. Throws unless it makes its file. */
    public static function runFor(Observation $request): void
    {
        foreach (array_filter($request->files, is_array(...)) as $file => $words) {
            [$ending, $reports] = Engine\isolate(static function () use ($request, $words): void {
                Engine\report(serialize(self::run($request, $words)));
            }, self::TIMEOUT_MS);
            [$said, $inputs] = $ending === 'returned' ? unserialize($reports[0]) : ["it ends in a $ending", []];
            array_push(self::$inputs, ...$inputs);
            if (!Overlay::gives((string) $file)) {
                throw Unavailable::unusable('`' . implode(' ', $words) . "` does not make $file: $said");
            }
        }
    }

    /**
     * @param list<string> $words
     * @return array{string, list<string>} What may explain a failure, and its inputs.
     */
    private static function run(Observation $request, array $words): array
    {
        $known = get_included_files();
        [$_GET, $_POST, $_ENV, $_SERVER] = [[], [], [], []];
        (new Environment($request))->install();
        $script = ['SCRIPT_NAME' => $words[0], 'PHP_SELF' => $words[0], 'argv' => $words, 'argc' => count($words)];
        $_SERVER = $script + ['REQUEST_TIME' => time(), 'REQUEST_TIME_FLOAT' => microtime(true)] + getenv();
        [$GLOBALS['argv'], $GLOBALS['argc']] = [$words, count($words)];
        // Otherwise a console starts a program to learn them.
        array_map(putenv(...), ['COLUMNS=120', 'LINES=50']);
        $console = fopen('php://memory', 'w+');
        Engine\answer_with(static fn (string $name, int $kind, ?object $receiver, array $arguments): ?array
            => self::ofConsole($console, $name, $arguments));
        chdir(ProjectRoot::$today);
        Overlay::letMake();
        [, $body] = Engine\serve(ProjectRoot::path($words[0]), 'cli', 0);
        $stopped = Fence::stopped();
        $said = trim($body . stream_get_contents($console, offset: 0));
        $reads = function_exists('Asis\Engine\take_reads') ? Engine\take_reads() : [];
        $explanation = $stopped === null ? Display::quote($said) : "it makes an outside call, $stopped";
        return [$explanation, [...array_diff(get_included_files(), $known), ...$reads]];
    }

    /**
     * Answers what any command does with its terminal.
     *
     * @param resource $console
     * @param list<mixed> $arguments
     * @return array{gives: mixed}|null
     */
    private static function ofConsole(mixed $console, string $name, array $arguments): ?array
    {
        $isToConsole = in_array($arguments[0] ?? null, ['php://stdout', 'php://stderr', STDOUT, STDERR], true);
        return match (true) {
            $isToConsole && $name === 'fopen' => ['gives' => $console],
            $isToConsole && $name === 'fwrite' => ['gives' => fwrite($console, $arguments[1])],
            $isToConsole && $name === 'fflush', str_starts_with($name, 'pcntl_') => ['gives' => true],
            default => null,
        };
    }
}
