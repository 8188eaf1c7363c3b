<?php

declare(strict_types=1);

namespace Asis\Probe;

use Asis\Boot;
use Asis\Calls\OutcomeComparator;
use Asis\Calls\Replay;
use Asis\Engine;
use Asis\Failures\Display;
use Asis\Fixtures\Decoder;
use Asis\Runtime\Fence;
use Asis\Runtime\Monitor;
use Asis\Runtime\ProjectRoot;
use Asis\Source\Classes;
use Asis\Source\Outline;

/** Answers asis: one line of JSON for each that it reads. Calls run in forks of it. */
final class Worker
{
    /** Sets answers apart from whatever else reaches standard output. */
    private const ANSWER_PREFIX = "\nasis-answer ";

    private int $timeoutMs;

    public function serve(): void
    {
        // What every fork needs is compiled once, here.
        foreach (glob(dirname(__DIR__) . '/*/[A-Z]*.php') as $file) {
            require_once $file;
        }
        while (($line = fgets(STDIN)) !== false) {
            $request = Decoder::json($line);
            $answer = match ($request['do']) {
                'start' => $this->start($request),
                'try' => $this->tryStep($request['step'], $request['mayPrint']),
                'undefined' => $this->undefined($request['functions']),
                'probe' => $this->inFork(Probe::examine(...), $request['observations']),
                'check' => $this->inFork(Probe::check(...), $request['observations']),
                'request' => Requests::answer($request, $this->timeoutMs),
                'explain' => Requests::explain($request, $this->timeoutMs),
                'load' => Checker::load($request),
                'replay' => Checker::replay($request, $this->timeoutMs),
                'declarations' => Declarations::describe($request, $this->timeoutMs),
                'intent' => Intent\Jobs::answer($request, $this->timeoutMs),
                'mutants' => Mutants::answer($request, $this->timeoutMs),
                'derive' => Derived::answer($request, $this->timeoutMs),
                'sequence' => $this->sequence($request['file'], $request['offsets']),
            };
            fwrite(STDOUT, self::ANSWER_PREFIX . (is_string($answer) ? $answer : self::json($answer)) . "\n");
        }
    }

    public static function json(mixed $value): string
    {
        $outer = ini_set('serialize_precision', '-1');
        $flags = JSON_THROW_ON_ERROR | JSON_PRESERVE_ZERO_FRACTION | JSON_INVALID_UTF8_SUBSTITUTE;
        $json = json_encode($value, $flags, Decoder::JSON_DEPTH);
        ini_set('serialize_precision', $outer);
        return $json;
    }

    /**
     * @param array<string, mixed> $request
     * @return array{}
     */
    private function start(array $request): array
    {
        $this->timeoutMs = $request['patienceMs'];
        Boot::start($request['root'], $request['ignoreSinks']);
        if ($request['steps'] === null) {
            return [];
        }
        Engine\watch();
        Boot::prepare($request);
        Outline::$offLimits = array_map(ProjectRoot::path(...), $request['drivers']);
        array_map(Boot::step(...), $request['steps']);
        return [];
    }

    /**
     * Loads a file for good, if it loads cleanly in a fork.
     *
     * @param array{file: string, declarationsOnly?: bool} $step
     * @return array{problem?: string, suspect?: ?string, needless?: bool}
     */
    private function tryStep(array $step, bool $mayPrint): array
    {
        $file = realpath(ProjectRoot::path($step['file']));
        if (in_array($file, get_included_files(), true)) {
            return ['needless' => true];
        }
        [$ending, $reports] = Engine\isolate(static function () use ($step, $mayPrint, $file): void {
            $known = get_included_files();
            try {
                if (isset($step['declarationsOnly']) && Outline::of((string) $file)?->declarations === []) {
                    Engine\report('it declares nothing');
                } elseif (trim(Boot::step($step), " \t\r\n\xef\xbb\xbf") !== '' && !$mayPrint) {
                    Engine\report('it prints');
                }
            } catch (\Throwable $failure) {
                Engine\report($failure->getMessage());
            }
            Engine\report(implode(array_slice(array_diff(get_included_files(), $known, [$file]), -1)));
        }, max($this->timeoutMs, 30_000));
        if ($ending !== 'returned') {
            return ['problem' => $reports[0] ?? "it ends in a $ending"];
        }
        if (count($reports) > 1) {
            return ['problem' => $reports[0], 'suspect' => $reports[1] ?: null];
        }
        Boot::step($step);
        return ['needless' => false];
    }

    /**
     * Autoloading may end PHP, so it is tried in forks, each going on where the last one ended.
     * A fork also ends at what came in another class's file, since a test may need it first.
     *
     * @param list<string> $functions
     * @return list<string>
     */
    private function undefined(array $functions): array
    {
        $undefined = [];
        while ($functions !== []) {
            [$ending, $reports] = Engine\isolate(static function () use ($functions): void {
                $owners = array_map(static fn (string $it): string => Classes::split($it)[0] ?? "$it()", $functions);
                $isLoaded = static fn (string $it): bool
                    => str_ends_with($it, '()') ? function_exists(substr($it, 0, -2)) : Classes::exists($it, false);
                $settled = array_flip(array_filter($owners, $isLoaded));
                foreach ($owners as $index => $owner) {
                    if (!isset($settled[$owner]) && $isLoaded($owner)) {
                        return;
                    }
                    $settled[$owner] = $index;
                    Engine\report(self::isDefined($functions[$index]) ? 'yes' : 'no');
                }
            }, $this->timeoutMs);
            $answers = $ending === 'returned' ? $reports : [...self::before($ending, $reports), 'no'];
            foreach (array_splice($functions, 0, count($answers)) as $index => $function) {
                $undefined = $answers[$index] === 'yes' ? $undefined : [...$undefined, $function];
            }
        }
        return $undefined;
    }

    private static function isDefined(string $function): bool
    {
        [$class] = Classes::split($function);
        $isDefined = $class === null && function_exists($function);
        if ($class !== null) {
            try {
                Fence::load(static function () use ($class, &$isDefined): void {
                    $isDefined = Classes::named($class) !== '';
                });
            } catch (\Throwable) {
                return false;
            }
        }
        return $isDefined;
    }

    /**
     * Judges observations in one fork, up to the first that spoils or ends it. Returns their
     * verdicts as a JSON list.
     *
     * @param list<array<string, mixed>> $entries
     */
    private function inFork(\Closure $judge, array $entries): string
    {
        [$ending, $reports] = Engine\isolate(static function () use ($judge, $entries): void {
            $known = get_declared_classes();
            foreach ($entries as $entry) {
                $state = Engine\state();
                $verdict = $judge(Decoder::observation($entry), $state);
                Engine\report(self::json($verdict));
                if (isset($verdict['reason']) && Engine\state() !== $state) {
                    break;
                }
            }
            Engine\report(serialize([array_diff(get_declared_classes(), $known), Outline::files()]));
        }, $this->timeoutMs);
        if ($ending === 'returned') {
            self::warmUp(...unserialize(array_pop($reports)));
        } else {
            $reports = [...self::before($ending, $reports), self::json(self::forkFailure($ending, $reports))];
        }
        return '[' . implode(',', $reports) . ']';
    }

    /**
     * The reports that a fork made itself: those of a fatal error come after them.
     *
     * @param list<string> $reports
     * @return list<string>
     */
    public static function before(string $ending, array $reports): array
    {
        return $ending === 'fatal' ? array_slice($reports, 0, -2) : $reports;
    }

    /**
     * @param list<string> $reports
     * @return array{reason: string, detail: string}
     */
    public static function forkFailure(string $ending, array $reports): array
    {
        return match ($ending) {
            'timeout' => Probe::refusal('timeout', ''),
            'fatal' => Probe::refusal('crash', Display::forTerminal($reports[count($reports) - 2])),
            default => Probe::refusal('crash', 'PHP died'),
        };
    }

    /**
     * Loads what a fork loaded, so that later forks need not.
     *
     * @param array<string> $classes
     * @param list<string> $files
     */
    public static function warmUp(array $classes, array $files): void
    {
        array_map(Outline::of(...), $files);
        if ($classes !== []) {
            $monitor = new Monitor();
            Fence::load(static fn (): array => array_map(class_exists(...), $classes));
            Fence::stopped();
            $monitor->finish();
        }
    }

    /**
     * Runs observations one after another in one fork, as a test suite does. If one ends the
     * fork, those after it are not reported.
     *
     * @param list<int> $offsets Where each observation's line starts in the file.
     * @return list<array<string, string>|null>
     */
    private function sequence(string $file, array $offsets): array
    {
        [$ending, $reports] = Engine\isolate(static function () use ($file, $offsets): void {
            $lines = fopen($file, 'r');
            $ballast = [];
            foreach ($offsets as $offset) {
                // Shifts object ids, on which no test may depend.
                $ballast[] = new \stdClass();
                fseek($lines, $offset);
                $observation = Decoder::observation(Decoder::json(fgets($lines)));
                Engine\report(OutcomeComparator::differences($observation, Replay::of($observation))[0] ?? '');
            }
        }, $this->timeoutMs);
        $verdicts = array_map(
            static fn (string $report): ?array => $report === '' ? null : Probe::refusal('unstable', $report),
            self::before($ending, $reports),
        );
        return $ending === 'returned' ? $verdicts : [...$verdicts, self::forkFailure($ending, $reports)];
    }
}
