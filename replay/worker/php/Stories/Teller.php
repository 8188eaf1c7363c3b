<?php

declare(strict_types=1);

namespace Asis\Worker\Stories;

use Asis\Calls\Story;
use Asis\Engine;
use Asis\Values\Tag;
use Asis\Worker\Protocol\Encoder;
use Asis\Worker\Protocol\Fork;
use Asis\Worker\Protocol\Json;

/** Follows a driver as it runs, and reports each call that it makes into the project as a step for a story. */
final class Teller
{
    /** Built-ins through which a caller sees private state too. */
    private const REVEALING = ['print_r', 'serialize', 'unserialize', 'var_export'];

    /** Steps that only make the process ready for the others. */
    private const SETTING_UP = [Story::LOAD, 'set_error_handler'];

    /** The driver is ended after so many steps, or once so many values have been described. */
    private const MOST_STEPS = 20_000;
    private const MOST_VALUES = 3_000_000;

    public bool $isCutShort = false;

    private readonly Describer $describer;
    private readonly Surroundings $surroundings;

    /** @var array<string, bool> */
    private array $wanted = [];

    /** @var array<string, mixed> What the extension said of the open call. */
    private array $call = [];

    /** Null while a call is open that cannot be told. */
    private ?Crossing $open = null;

    /** @var \WeakMap<\Generator, int> The key that each would yield next if it named none. */
    private \WeakMap $keys;

    private int $steps = 0;

    public function __construct(private readonly Driver $driver, private readonly SharedState $state)
    {
        [$this->describer, $this->surroundings] = [new Describer($driver, $state), new Surroundings()];
        $this->keys = new \WeakMap();
    }

    public function listen(): void
    {
        Engine\report_crossings($this->wants(...), $this->begin(...), $this->end(...));
    }

    private function wants(string $file, string $class, string $name): bool
    {
        if ($this->isCutShort) {
            return false;
        }
        if ($name === '') {
            $this->surroundings->start() && $this->state->start();
            return $this->driver->loads($file);
        }
        if ($file === '') {
            return in_array($name, [...self::REVEALING, ...self::SETTING_UP], true) && $class === ''
                && $this->driver->has(debug_backtrace(DEBUG_BACKTRACE_IGNORE_ARGS, 2)[1]['file'] ?? '');
        }
        if (!isset($this->wanted["$file $class"])) {
            $this->tellLoads();
            $isOfProject = $class !== '' && $this->describer->view->isProjects($class);
            $this->wanted["$file $class"] = $isOfProject || $this->driver->drives($file);
        }
        return $this->wanted["$file $class"];
    }

    /** A file that only declares things gives no event. */
    private function tellLoads(?string $except = null): void
    {
        foreach ($this->surroundings->newFiles() as $file) {
            if ($file !== $except && $this->driver->loads($file)) {
                $crossing = Crossing::loading($file);
                $crossing->step->input = $crossing->input;
                $this->report(Encoder::given($crossing->step));
            }
        }
    }

    /** @param array<string, mixed> $call */
    private function begin(array $call): void
    {
        [$this->call, $this->open] = [$call, null];
        $this->tellLoads($call['file'] ?? null);
        $this->surroundings->begin();
        try {
            $isOfDestructor = str_ends_with(strtolower($call['function'] ?? ''), '::__destruct');
            $crossing = match (true) {
                isset($call['file']) => Crossing::loading($call['file']),
                isset($call['generator']) => $call['isPlain'] ? $this->resuming($call) : null,
                default => $isOfDestructor ? null : Crossing::of($call, $this->describer->view),
            };
            $crossing === null || $this->describer->give($crossing);
            $this->open = $crossing;
        } catch (\Throwable) {
            // It is reported as it ends.
        }
        $this->describer->view->met = [];
    }

    /** @param array<string, mixed> $call */
    private function resuming(array $call): Crossing
    {
        if (!isset($call['function'])) {
            return new Crossing('Generator::send', $call['generator'], ['value' => $call['sent']]);
        }
        // Calling a generator's function gives no event, so that call is told as the generator first runs.
        if ($this->describer->view->idOf($call['generator']) === null) {
            $this->describer->give($crossing = Crossing::of($call, $this->describer->view));
            $this->report($this->describer->conclude($crossing, $call['generator']));
        }
        return new Crossing('Generator::current', $call['generator']);
    }

    /** @param array<string, mixed> $ending */
    private function end(array $ending): void
    {
        [$crossing, $call, $this->open, $this->call] = [$this->open, $this->call, null, []];
        $surroundings = $this->surroundings->end($this->state->givenNames);
        try {
            $hasComeBack = isset($ending['printed']) && count($ending) > 1;
            $step = $crossing !== null && $hasComeBack ? $this->conclude($crossing, $call, $ending) : null;
        } catch (\Throwable) {
            $step = null;
        }
        $this->report($step, $surroundings);
        if ($step === null) {
            $this->state->left();
        } elseif (isset($call['generator']) && !isset($ending['thrown'])) {
            $this->follow($call['generator'], $ending);
        }
        $this->describer->view->met = [];
        // The engine heeds an exit as a call returns, but neither as it begins nor as it throws.
        $isFull = $this->steps >= self::MOST_STEPS || $this->describer->values >= self::MOST_VALUES;
        if ($isFull && !$this->isCutShort && array_key_exists('result', $ending)) {
            $this->isCutShort = true;
            exit;
        }
    }

    /**
     * @param array<string, mixed> $call
     * @param array<string, mixed> $ending
     * @return array<string, mixed>
     */
    private function conclude(Crossing $crossing, array $call, array $ending): array
    {
        $setsUp = in_array($crossing->step->function, self::SETTING_UP, true);
        $result = match (true) {
            isset($ending['thrown']) => $ending['thrown'],
            $setsUp || (isset($call['generator']) && !array_key_exists('key', $ending)) => null,
            isset($call['this']) && $crossing->receiver === null => $call['this'],
            default => $ending['result'],
        };
        $saysNothing = !isset($ending['thrown']) && ($result === null || $result === $crossing->receiver);
        $crossing->step->isDiscarded = $setsUp || (($call['isDiscarded'] ?? false) && $saysNothing);
        $result = $crossing->step->isDiscarded && $saysNothing ? null : $result;
        return $this->describer->conclude($crossing, $result, isset($ending['thrown']), $ending['printed']);
    }

    /**
     * What `foreach` learns of a generator besides its values, where that is not as usual.
     *
     * @param array<string, mixed> $ending
     */
    private function follow(\Generator $generator, array $ending): void
    {
        $usual = ['key' => $this->keys[$generator] ?? 0, 'valid' => true, 'getReturn' => null];
        $this->keys[$generator] = $usual['key'] + 1;
        $answers = array_intersect_key($ending, $usual) ?: ['valid' => false, 'getReturn' => $ending['result']];
        foreach (Encoder::differing($usual, $answers) as $method => $answer) {
            $crossing = new Crossing("Generator::$method", $generator);
            $crossing->step->receiver = Tag::of(Tag::SEE, $this->describer->view->idOf($generator));
            try {
                $this->report($this->describer->conclude($crossing, $answer));
            } catch (\Throwable) {
                $this->report(null);
            }
        }
    }

    /**
     * @param array<string, mixed>|null $step Null for one that cannot be told.
     * @param array<string, mixed> $surroundings
     */
    private function report(?array $step, array $surroundings = []): void
    {
        $role = match (true) {
            $step === null => 'untold',
            in_array($step['call'], self::REVEALING, true) => 'reveals',
            in_array($step['call'], self::SETTING_UP, true) => 'sets-up',
            default => 'calls',
        };
        $this->steps++;
        $told = ['step' => $step ?? ['call' => ''], 'role' => $role, 'settings' => (object) $this->state->settings()];
        Fork::report(Json::of($told + $surroundings));
    }
}
