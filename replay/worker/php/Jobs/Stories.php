<?php

declare(strict_types=1);

namespace Asis\Worker\Jobs;

use Asis\Calls\OutcomeComparator;
use Asis\Calls\Replay;
use Asis\Calls\Story;
use Asis\Calls\Variables;
use Asis\Engine;
use Asis\Failures\FailureKind;
use Asis\Fixtures\Decoder;
use Asis\Fixtures\Observation;
use Asis\Runtime\Fence;
use Asis\Runtime\ProjectRoot;
use Asis\Worker\Protocol\Encoder;
use Asis\Worker\Protocol\Failure;
use Asis\Worker\Protocol\Fork;
use Asis\Worker\Protocol\Json;
use Asis\Worker\Protocol\Verdict;
use Asis\Worker\Stories\Driver;
use Asis\Worker\Stories\SharedState;
use Asis\Worker\Stories\Teller;

/** Runs a driver for the calls that it makes, and tries the stories that are made of those. */
final class Stories
{
    private const LAST_BYTES = 1000;

    /**
     * @param array<string, mixed>|null $run As recorded. Without it, the driver runs as it is today, and may only read.
     * @param array{loadable: list<string>, autoloaded: list<string>} $files
     * @return array{steps: Json, isWhole: bool, failure: ?Failure}
     */
    public static function tell(string $script, ?array $run, string $source, array $files): array
    {
        $fork = Fork::run(static function () use ($script, $run, $source, $files): void {
            $source = preg_replace('/^#!.*\n/', '', rawurldecode($source));
            $run = $run === null ? null : Decoder::observation($run);
            ProjectRoot::pretend($run?->root);
            (Story::$prepare)(findsClasses: false);
            $driver = new Driver($script, $source, ...$files);
            $teller = new Teller($driver, new SharedState($driver, [...$files['loadable'], ...$files['autoloaded']]));
            Engine\watch();
            $teller->listen();
            $failure = $run === null ? self::runToday($script) : self::replay($run, $source, $teller);
            Fork::report([$failure, !$teller->isCutShort]);
        }, Requests::timeoutMs());
        $steps = $fork->reports;
        [$failure, $isWhole] = $fork->hasReturned() ? array_pop($steps) : [$fork->failure(), false];
        return ['steps' => Json::of($steps), 'isWhole' => $isWhole, 'failure' => $failure];
    }

    private static function replay(Observation $run, string $source, Teller $teller): ?Failure
    {
        $run->source = $source;
        $replay = Replay::of($run);
        // What it has printed by then may end with the output of its shutdown functions.
        $start = substr($replay->outcome->printed, 0, -self::LAST_BYTES);
        if ($teller->isCutShort && str_starts_with($run->outcome->printed, $start)) {
            return null;
        }
        Requests::amend($run, $replay->outcome);
        return self::failure($run, $replay);
    }

    private static function runToday(string $script): ?Failure
    {
        [$GLOBALS['argv'], $GLOBALS['argc']] = [[$script], 1];
        chdir(ProjectRoot::$today);
        ob_start();
        Fence::load(static fn (): mixed => Variables::includeGlobally(ProjectRoot::path($script)));
        $stopped = Fence::stopped();
        return $stopped === null ? null : new Failure(FailureKind::OutsideCall, $stopped);
    }

    /**
     * For a story that has a process to itself.
     *
     * @param array<string, mixed> $observation
     */
    public static function probe(array $observation): Json
    {
        $examine = static fn () => self::examine(Decoder::observation($observation))->report();
        return Fork::run($examine, Requests::timeoutMs())->verdicts()[0];
    }

    /** A driver's run does not show warnings, nor what destructors do once its story is over, so replay says. */
    public static function examine(Observation $story): Verdict
    {
        $story->isRetold = $story->sapi !== null;
        [$constants, $classes] = [self::constants(), count(get_declared_classes())];
        Engine\coverage();
        $replay = Replay::of($story);
        $coverage = Engine\coverage()[0];
        if ($replay->ofDestructor !== null) {
            [$story->destructors, $replay->stopped] = [[$replay->ofDestructor], null];
        }
        [$story->outcome->warnings, $story->outcome->printed] = [$replay->outcome->warnings, $replay->outcome->printed];
        if ($story->sapi === null && self::constants() !== $constants) {
            return new Verdict(new Failure(FailureKind::NewState, 'a constant'));
        }
        if (($failure = self::failure($story, $replay)) !== null) {
            $steps = array_keys($replay->outcome->differences);
            return new Verdict($failure, failedSteps: $steps ?: [$replay->lastStep]);
        }
        // A class stays declared, so the code that made it, such as a template's compiler, runs for one test alone.
        $hasDeclared = $story->sapi === null && count(get_declared_classes()) !== $classes;
        if ($hasDeclared && self::failure($story, Replay::of($story)) !== null) {
            return new Verdict(new Failure(FailureKind::NewState, 'a class'));
        }
        $amendment = Encoder::term(['warnings' => $story->outcome->warnings, 'printed' => $story->outcome->printed]);
        return new Verdict(null, $coverage, usage: ['destructors' => $story->destructors], amendment: $amendment);
    }

    private static function constants(): int
    {
        return count(get_defined_constants());
    }

    private static function failure(Observation $observation, Replay $replay): ?Failure
    {
        $difference = OutcomeComparator::differences($observation, $replay)[0] ?? null;
        return Failure::obstacle($replay) ?? ($difference ? new Failure(FailureKind::Changed, $difference) : null);
    }
}
