<?php

declare(strict_types=1);

namespace Asis\Calls;

use Asis\Boot;
use Asis\Engine;
use Asis\Fence;
use Asis\Fixtures\Observation;
use Asis\Fixtures\Outcome;
use Asis\Location;
use Asis\Tape\Outside;
use Asis\Values\Builder;
use Asis\Values\Snapshot;
use Asis\Values\Unavailable;

/** One run of an observation on today's code: build the input, make the call, describe the outcome. */
final class Replay
{
    /** How long a call that is expected to end in a fatal error may take. */
    private const FATAL_PATIENCE_MS = 30_000;

    public Outcome $outcome;

    /** The outside call that the fence stopped. */
    public ?string $stopped = null;

    /** @var list<string> How the calls to the outside departed from the tape. */
    public array $departures = [];

    /** What could not be loaded or rebuilt. */
    public ?string $unavailable = null;

    /** The code of the project's that a built-in ran, and that could not be run again. */
    public ?string $missedCallback = null;

    /** The first outside call of a destructor that ran once the call was over. It is no part of the call. */
    public ?string $ofDestructor = null;

    /** @var list<string> What the call changed outside its arguments. */
    public array $leftovers = [];

    private ?Builder $builder = null;
    private ?\Closure $invoke = null;
    private ?Roots $roots = null;
    private ?Outside $outside = null;

    /** @var list<mixed> Live values, unlike the outcome's. */
    private array $sends = [];

    /** @var array{mixed, list<array{mixed, mixed}>} The live result and yields. */
    private array $results = [null, []];

    /** @var array{array<int, string>, list<mixed>}|null What Engine\imprint() said of the built objects. */
    private ?array $imprint = null;

    private function __construct(private readonly Observation $observation, private readonly bool $trustsBuild)
    {
        $this->outcome = new Outcome();
    }

    /**
     * @param bool $trustsBuild Whether objects are known to be built exactly as given, so that those
     *     which the call does not write to need no describing. For asis's own workers only.
     */
    public static function of(Observation $observation, bool $trustsBuild = false): self
    {
        $replay = new self($observation, $trustsBuild);
        if ($observation->outcome->ending === Outcome::FATAL && $observation->sapi === null) {
            $replay->runApart();
        } else {
            $replay->run();
        }
        return $replay;
    }

    /** Nothing catches a fatal error, so the call is made in a fork. */
    private function runApart(): void
    {
        [$ending, $reports] = Engine\isolate(function (): void {
            $this->run();
            Engine\report(serialize([$this->outcome->ending, $this->stopped, $this->unavailable]));
        }, self::FATAL_PATIENCE_MS);
        if ($ending === 'fatal') {
            $this->outcome->ending = Outcome::FATAL;
            [$this->outcome->value, $this->outcome->printed] = $reports;
        } elseif ($ending === 'returned') {
            [$this->outcome->ending, $this->stopped, $this->unavailable] = unserialize($reports[0]);
        } else {
            $this->outcome->ending = "a $ending";
        }
    }

    private function run(): void
    {
        if ($this->observation->sapi !== null) {
            Location::pretend($this->observation->root);
        }
        $backstage = new Surroundings();
        $rewinds = $this->observation->needsExtension();
        if ($rewinds) {
            Engine\keep_statics();
        }
        try {
            if ($this->backstage($this->build(...))) {
                $this->observation->sapi === null ? $this->call() : $this->serve();
                $this->backstage($this->describe(...));
            }
        } finally {
            $this->stopped ??= Fence::stopped();
            $this->missedCallback = $this->outside?->missedCallback();
            // The destructors of what was built are no part of the call, but are fenced all the same.
            Fence::thoroughly(fn () => $this->release($rewinds));
            $this->ofDestructor = Fence::stopped();
            $backstage->leave();
        }
        $this->stopped ??= Fence::stopped();
    }

    private function backstage(\Closure $step): bool
    {
        try {
            if (Fence::load($step) !== null && ($this->stopped ??= Fence::stopped()) === null) {
                $this->unavailable = 'the code exits while it is being loaded';
            }
        } catch (Unavailable $missing) {
            $this->unavailable = $missing->getMessage();
        } catch (\Throwable $failure) {
            $this->unavailable = 'a value cannot be rebuilt: ' . $failure->getMessage();
        }
        return $this->stopped === null && $this->unavailable === null;
    }

    private function build(): void
    {
        $given = $this->observation;
        if ($given->sapi !== null && !is_file(Boot::path($given->function))) {
            throw new Unavailable("the script $given->function is not there");
        }
        $this->outside = new Outside($given);
        $this->roots = new Roots($given);
        $this->roots->setPlainConstants();
        $this->builder = new Builder($given->nodes, $this->outside->handles);
        [$receiver, $input, $this->sends, $state, $handles, $objectIds] = $this->builder->build(
            [$given->receiver, $given->input, $given->sends ?? [], $given->state, $given->handles, $given->objectIds],
        );
        $this->invoke = $given->sapi === null ? Invocation::prepare($given, $receiver, $input) : null;
        $this->outside->introduce($handles, $objectIds);
        $this->roots->set($state);
        foreach ($given->released as $id) {
            unset($this->builder->built[$id]);
        }
        // An imprint would keep a released object alive.
        $this->imprint = $this->trustsBuild && !$given->released ? Engine\imprint($this->builder->built) : null;
    }

    private function call(): void
    {
        $surroundings = new Surroundings($this->settings(), $this->roots->names['globals']);
        $this->outside->listen($surroundings->settings, $this->roots);
        $this->outside->platform->enter();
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
        $this->outside->platform->leave();
        $this->stopped = Fence::stopped();
        $this->departures = $this->outside->finish($this->stopped === null);
        $surroundings->leave();
        if ($status !== null) {
            [$this->outcome->ending, $this->results[0]] = [Outcome::EXITED, $status];
        }
        $this->outcome->printed = $surroundings->printed;
        $this->outcome->warnings = $surroundings->warnings;
        $this->outcome->state = array_filter(['ini' => $surroundings->changedSettings]);
        $this->leftovers = $surroundings->leftovers;
        $this->unavailable = $this->builder->calledStandIn;
    }

    private function serve(): void
    {
        $settings = new Settings($this->settings(), true);
        $this->outside->environment->install();
        $this->outside->listen($settings, null);
        $this->results[0] = Request::serve($this->observation, $this->outside->platform, $this->outcome);
        $this->stopped = Fence::stopped();
        $this->departures = $this->outside->finish($this->stopped === null);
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
        $now = $this->imprint ? Engine\imprint($this->builder->built)[0] : [];
        $same = array_intersect_assoc($this->imprint[0] ?? [], $now);
        $snapshot = new Snapshot($given->nodes, $this->builder, $given->withPositions, $this->outside->handles, $same);
        $this->outcome->value = $snapshot->term($this->results[0]);
        $this->outcome->yields = $snapshot->term($this->results[1]);
        $this->outcome->state += $this->roots->describe($snapshot);
        $this->outcome->nodes = $snapshot->nodes();
    }

    private function release(bool $rewinds): void
    {
        $this->roots?->restore();
        if ($rewinds) {
            Engine\rewind_statics();
        }
        $this->imprint = $this->builder = $this->invoke = $this->roots = $this->outside = null;
        $this->sends = $this->results = [];
        Fence::collectGarbage();
    }
}
