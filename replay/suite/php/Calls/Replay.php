<?php

declare(strict_types=1);

namespace Asis\Calls;

use Asis\Engine;
use Asis\Failures\SetupFailure;
use Asis\Failures\Unavailable;
use Asis\Fixtures\Observation;
use Asis\Fixtures\Outcome;
use Asis\Runtime\Fence;
use Asis\Runtime\Monitor;
use Asis\Runtime\Overlay;
use Asis\Runtime\ProjectRoot;
use Asis\Runtime\Settings;
use Asis\Tape\Departure;
use Asis\Values\Builder;
use Asis\Values\Omissions;
use Asis\Values\Snapshot;

/** One run of an observation on today's code: build the input, make the call, describe the outcome. */
final class Replay
{
    /** How long a call that is expected to end in a fatal error may take. */
    private const FATAL_TIMEOUT_MS = 30_000;

    public Outcome $outcome;

    /** The outside call that the fence stopped. */
    public ?string $stopped = null;

    /** Where the calls to the outside first left the tape. */
    public ?Departure $departure = null;

    /** What could not be loaded or rebuilt. */
    public ?SetupFailure $setupFailure = null;

    /** The code of the project's that a built-in ran, and that could not be run again. */
    public ?string $missedCallback = null;

    /** The outside call of a destructor that ran once the call was over, if nothing else was stopped and it is new. */
    public ?string $ofDestructor = null;

    /** @var list<string> What the call changed outside its arguments. */
    public array $leaks = [];

    /** Of a story: the position of the last step that was begun. */
    public int $lastStep = 0;

    /** Whether the call went as its precedent did, so that the outcome's values were not described. */
    public bool $isAsBefore = false;

    private ?Story $story = null;
    private ?Builder $builder = null;
    private ?\Closure $invoke = null;
    private ?GlobalState $globalState = null;
    private ?Interceptor $interceptor = null;

    /** @var list<mixed> Live values, unlike the outcome's. */
    private array $sends = [];

    /** @var array{mixed, list<array{mixed, mixed}>} The live result and yields. */
    private array $results = [null, []];

    /** @var array<int, int> What Engine\imprint() said of the built objects. */
    private array $imprint = [];

    private function __construct(
        private readonly Observation $observation,
        private readonly bool $trustsBuild,
        private readonly ?Precedent $precedent,
    ) {
        $this->outcome = new Outcome();
    }

    /**
     * @param bool $trustsBuild Whether objects are known to be built exactly as given, so that those
     *     which the call does not write to need no describing. For asis's own workers only.
     */
    public static function of(Observation $observation, bool $trustsBuild = false, ?Precedent $precedent = null): self
    {
        $replay = new self($observation, $trustsBuild, $precedent);
        if ($observation->outcome->ending === Outcome::FATAL && $observation->sapi === null) {
            $replay->runInFork();
        } else {
            $replay->run();
        }
        return $replay;
    }

    /** Nothing catches a fatal error, so the call is made in a fork. */
    private function runInFork(): void
    {
        [$ending, $reports] = Engine\isolate(function (): void {
            $this->run();
            Engine\report(serialize([$this->outcome->ending, $this->stopped, $this->setupFailure]));
        }, self::FATAL_TIMEOUT_MS);
        if ($ending === 'fatal') {
            $this->outcome->ending = Outcome::FATAL;
            [$this->outcome->value, $this->outcome->printed] = $reports;
        } elseif ($ending === 'returned') {
            [$this->outcome->ending, $this->stopped, $this->setupFailure] = unserialize($reports[0]);
        } else {
            $this->outcome->ending = "a $ending";
        }
    }

    private function run(): void
    {
        if ($this->observation->sapi !== null) {
            ProjectRoot::pretend($this->observation->root);
        }
        $monitor = new Monitor();
        $rewinds = $this->observation->needsExtension();
        if ($rewinds) {
            Engine\keep_statics();
        }
        try {
            if ($this->observation->steps !== []) {
                $this->layFiles() && $this->play();
            } elseif ($this->layFiles() && $this->attempt($this->build(...))) {
                $this->observation->sapi === null ? $this->call() : $this->serve();
                $this->attempt($this->describe(...));
            }
        } finally {
            $this->stopped ??= Fence::stopped();
            $this->missedCallback = $this->interceptor?->missedCallback();
            // The destructors of what was built are no part of the call, but are fenced all the same.
            Fence::cleanUp(fn () => $this->release($rewinds));
            $late = Fence::stopped();
            if ($this->stopped === null && !in_array($late, $this->observation->destructors, true)) {
                $this->stopped = $this->ofDestructor = $late;
            }
            $monitor->finish();
            if ($this->observation->steps !== [] && $this->observation->sapi === null) {
                // Each step has its own. This is what destructors print once the story is over.
                $this->outcome->printed = $monitor->printed;
            }
            $this->observation->sapi === null && Overlay::lay();
        }
        $this->stopped ??= Fence::stopped();
    }

    /** Returns whether it succeeded. */
    private function layFiles(): bool
    {
        try {
            $given = $this->observation;
            Overlay::lay($given->files, static fn () => Commands::runFor($given), $given->sapi !== null);
        } catch (Unavailable $unavailable) {
            $this->setupFailure = $unavailable->failure;
        }
        return $this->setupFailure === null;
    }

    /** Runs a step before or after the call, which may load code. Returns whether it succeeded. */
    private function attempt(\Closure $step): bool
    {
        try {
            if (Fence::load($step) !== null && ($this->stopped ??= Fence::stopped()) === null) {
                $this->setupFailure = SetupFailure::unusable('the code exits while it is being loaded');
            }
        } catch (Unavailable $unavailable) {
            $this->setupFailure = $unavailable->failure;
        } catch (\Throwable $thrown) {
            $this->setupFailure = SetupFailure::unusable('a value cannot be rebuilt: ' . $thrown->getMessage());
        }
        return $this->stopped === null && $this->setupFailure === null;
    }

    private function build(): void
    {
        $given = $this->observation;
        if ($given->sapi !== null && $given->source === null && !is_file(ProjectRoot::path($given->function))) {
            throw Unavailable::missing("the script $given->function is not there");
        }
        foreach ($given->classes as $class => $source) {
            class_exists($class, false) || eval(preg_replace('/^<\?php\b/', '', $source));
        }
        $this->interceptor = new Interceptor($given);
        $this->globalState = new GlobalState($given);
        $this->globalState->setPlainConstants();
        $this->builder = new Builder($given->nodes, $this->interceptor->handles);
        [$receiver, $input, $this->sends, $state, $handles, $objectIds] = $this->builder->build(
            [$given->receiver, $given->input, $given->sends ?? [], $given->state, $given->handles, $given->objectIds],
        );
        $this->invoke = $given->sapi === null ? Invocation::prepare($given, $receiver, $input) : null;
        $this->interceptor->bind($handles, $objectIds, $this->builder->built);
        $this->globalState->set($state);
        $this->imprint = $this->trustsBuild && !$given->released ? Engine\imprint($this->builder->built) : [];
        if ($given->hasOmissions) {
            Omissions::begin($given->nodes, $this->builder->built);
        }
        foreach ($given->released as $id) {
            unset($this->builder->built[$id]);
        }
    }

    private function call(): void
    {
        $monitor = new Monitor($this->settings(), $this->globalState->names['globals']);
        $monitor->keepsErrors = $this->interceptor->readsLastError();
        $this->interceptor->listen($monitor->settings, $this->globalState);
        $this->interceptor->platform->enter();
        $folder = self::enterDirectory();
        $status = Fence::call(function (): void {
            try {
                $this->results[0] = ($this->invoke)();
                if ($this->observation->sends !== null && $this->results[0] instanceof \Generator) {
                    $this->drive($this->results[0]);
                }
            } catch (\Throwable $thrown) {
                [$this->outcome->ending, $this->results[0]] = [Outcome::THREW, $thrown];
            }
        });
        $omission = $this->observation->hasOmissions ? Omissions::end() : null;
        $folder && chdir($folder);
        $this->interceptor->platform->leave();
        $this->stopped = Fence::stopped();
        $this->departure = $this->interceptor->finish($this->stopped === null);
        $monitor->finish();
        if ($status !== null) {
            [$this->outcome->ending, $this->results[0]] = [Outcome::EXITED, $status];
        }
        $this->outcome->printed = $monitor->printed;
        $this->outcome->warnings = $monitor->warnings;
        $this->outcome->state = array_filter(['ini' => $monitor->changedSettings]);
        $this->leaks = $monitor->leaks;
        $this->setupFailure = $omission ?? $this->builder->calledDummy;
    }

    /** Returns the folder to go back to, if any. */
    private static function enterDirectory(): string|false
    {
        $folder = Overlay::$directory === null ? false : getcwd();
        $folder && is_dir(ProjectRoot::path(Overlay::$directory)) && chdir(ProjectRoot::path(Overlay::$directory));
        return $folder;
    }

    private function play(): void
    {
        $given = $this->observation;
        $story = new Story($given, $this->interceptor = new Interceptor($given), $this->outcome, $this->precedent);
        $monitor = new Monitor($this->settings());
        $this->interceptor->bind([], [], []);
        $this->interceptor->listen($monitor->settings, null);
        $folder = self::enterDirectory();
        $story->play($this->attempt(...));
        $folder && chdir($folder);
        $this->lastStep = $story->position;
        $this->stopped ??= Fence::stopped();
        $isWhole = $this->stopped === null && $this->setupFailure === null && $this->outcome->differences === [];
        $this->departure = $this->interceptor->finish($isWhole || $given->isRetold);
        $monitor->finish();
        $this->outcome->warnings = $monitor->warnings;
        // One that has a process to itself may leave anything behind.
        if ($given->sapi === null) {
            $this->outcome->state = array_filter(['ini' => $monitor->changedSettings]);
            $this->leaks = $monitor->leaks;
        }
        $this->story = $story;
    }

    private function serve(): void
    {
        $settings = new Settings($this->settings(), true);
        $this->interceptor->environment->install();
        $this->interceptor->listen($settings, null);
        $this->results[0] = Request::serve($this->observation, $this->interceptor->platform, $this->outcome);
        $this->stopped = Fence::stopped();
        $this->departure = $this->interceptor->finish($this->stopped === null);
        $settings->restore();
    }

    /** @return array<string, string> */
    private function settings(): array
    {
        $differs = static fn (string $value, string $name): bool => ini_get($name) !== $value;
        $ofPhp = $this->observation->php['settings'] ?? [];
        // Where a request has no zone of its own, it ran in UTC.
        unset($ofPhp['date.timezone']);
        return $this->observation->settings + array_filter($ofPhp, $differs, ARRAY_FILTER_USE_BOTH);
    }

    private function drive(\Generator $generator): void
    {
        // Its `finally` blocks must not run, and print, before the call is over.
        $this->invoke = static fn (): \Generator => $generator;
        for ($step = 0; $generator->valid(); $generator->send($this->sends[$step++])) {
            $this->results[1][] = [$generator->key(), $generator->current()];
            if ($step === count($this->sends)) {
                [$this->outcome->ending, $this->results[0]] = [Outcome::SUSPENDED, null];
                return;
            }
        }
        $this->results[0] = $generator->getReturn();
    }

    private function describe(): void
    {
        $given = $this->observation;
        $handles = $this->interceptor->handles;
        if ($this->precedent !== null && $given->sapi === null && $this->isAsPrecedent()) {
            $this->isAsBefore = true;
            return;
        }
        $same = $this->imprint ? array_intersect_assoc($this->imprint, Engine\imprint($this->builder->built)) : [];
        $snapshot = new Snapshot($given->nodes, $this->builder, $given->withPositions, $handles, $same);
        $this->outcome->value = $snapshot->term($this->results[0]);
        $this->outcome->yields = $snapshot->term($this->results[1]);
        $this->outcome->state += $this->globalState->describe($snapshot);
        $this->outcome->nodes = $snapshot->nodes();
    }

    private function isAsPrecedent(): bool
    {
        $values = [
            $this->interceptor->handles?->values, $this->builder->built, $this->builder->variables, $this->results,
            $this->globalState->values(), $this->outcome,
        ];
        $isAlike = $this->precedent->recall(0, $values) !== null;
        $isAlike || $this->precedent->learn(0, [], 0);
        return $isAlike;
    }

    private function release(bool $rewinds): void
    {
        $this->globalState?->restore();
        if ($rewinds) {
            Engine\rewind_statics();
        }
        $this->builder = $this->invoke = $this->globalState = $this->interceptor = $this->story = null;
        $this->sends = $this->results = [];
        Fence::collectGarbage();
    }
}
