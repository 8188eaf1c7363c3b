<?php

declare(strict_types=1);

namespace Asis\Worker\Jobs;

use Asis\Calls\GlobalState;
use Asis\Calls\OutcomeComparator;
use Asis\Calls\Replay;
use Asis\Engine;
use Asis\Failures\FailureKind;
use Asis\Fixtures\Decoder;
use Asis\Fixtures\Observation;
use Asis\Fixtures\Outcome;
use Asis\Runtime\Overlay;
use Asis\Values\Comparison;
use Asis\Values\Insides;
use Asis\Values\Lazy;
use Asis\Values\Node;
use Asis\Values\Properties;
use Asis\Values\Tag;
use Asis\Values\Untraced;
use Asis\Worker\Protocol\Encoder;
use Asis\Worker\Protocol\Failure;
use Asis\Worker\Protocol\Fork;
use Asis\Worker\Protocol\Json;
use Asis\Worker\Protocol\Verdict;

/** Decides whether a recorded observation can be a test, and finds what code it runs. */
final class Probe
{
    /** How far a generator is followed where the recording could not see its steps. */
    private const UNSEEN_STEPS = 256;

    /** The keys and names that the latest call used, whether or not it held. */
    private static string $used = '';

    /** @var array<string, int>|null The state after it, if that has been taken and shows no change. */
    private static ?array $unchanged = null;

    /**
     * Any test may be the first in a fresh clone, so each call starts without caches.
     *
     * @param list<array<string, mixed>> $observations
     * @return list<Json>
     */
    public static function examineAll(array $observations): array
    {
        ColdCaches::empty();
        $verdicts = Fork::reused('examine', self::inTurn(self::examine(...)), $observations)->verdicts();
        return ColdCaches::areEmpty() ? $verdicts : array_map(self::examineMaking(...), $observations);
    }

    /**
     * A call that makes a cache is repeated until it has all, and needs what any of those passes used.
     *
     * @param array<string, mixed> $recorded
     */
    private static function examineMaking(array $recorded): Json
    {
        ColdCaches::empty();
        [$earlier, $lacksInput] = [null, false];
        $pass = static function () use ($recorded, &$earlier, &$lacksInput): Json {
            $fork = Fork::once(static function () use ($recorded, $earlier): void {
                $verdict = self::examine(Decoder::observation($recorded), Engine\state(), $earlier);
                $verdict->report();
                Fork::report([self::$used, $verdict->failure?->kind === FailureKind::Unusable]);
            }, null, false);
            [$used, $lacksInput] = $fork->reports[1] ?? ['', false];
            $earlier .= $used;
            return $fork->verdicts()[0];
        };
        // What was made from an omitted property may be wrong for other tests, even if it serves this one.
        return Overlay::untilMade($pass, static function () use (&$lacksInput): bool {
            return $lacksInput;
        });
    }

    /**
     * @param list<array<string, mixed>> $observations
     * @return list<Json>
     */
    public static function confirmAll(array $observations): array
    {
        $pass = static fn (): Fork => Fork::reused('confirm', self::inTurn(self::confirm(...)), $observations);
        return Overlay::untilMade($pass)->verdicts();
    }

    /** The work of a fork: up to the first observation that spoils or ends it. */
    private static function inTurn(\Closure $judge): \Closure
    {
        return static function (array $observations, array $state) use ($judge): array {
            foreach ($observations as $recorded) {
                [$before, $needs, self::$unchanged] = [$state, Engine\class_needs(), null];
                $verdict = $judge($observation = Decoder::observation($recorded), $before);
                $verdict->report();
                $state = self::$unchanged ?? Engine\state();
                if ($verdict->failure?->kind === FailureKind::NewState) {
                    return ['something' => 1] + $state;
                }
                // A pruned call may fill a static, on which the next would then lean.
                $isSpoilt = ($verdict->failure !== null || $observation->lacks('pruned')) && $state != $before;
                // So it would on a class that has taken the value of a constant.
                if ($isSpoilt || Engine\class_needs() !== $needs) {
                    break;
                }
            }
            return $state;
        };
    }

    /**
     * @param array<string, int> $before The state of the process.
     * @param ?string $making The names that it used in earlier passes, if those made a cache.
     */
    public static function examine(Observation $observation, array $before, ?string $making = null): Verdict
    {
        if ($observation->steps !== []) {
            $verdict = Stories::examine($observation);
            $failure = $verdict->failure ?? self::changedState($observation, $before);
            return $failure === null ? $verdict : new Verdict($failure);
        }
        if ($observation->lacks('delegation')) {
            $observation->sends = [...$observation->sends, ...array_fill(0, self::UNSEEN_STEPS, null)];
        }
        Engine\coverage();
        $replay = Replay::of($observation);
        [$coverage, , self::$used] = Engine\coverage();
        $names = self::$used . $making;
        if ($replay->ofDestructor !== null) {
            [$observation->destructors, $replay->stopped] = [[$replay->ofDestructor], null];
        }
        $usage = ['defaults' => self::defaults($observation), 'destructors' => $observation->destructors];
        $usage['makesCache'] = $making !== null;
        if (($failure = Failure::obstacle($replay)) !== null) {
            return new Verdict($failure);
        }
        if ($observation->state !== [] || $observation->php !== []) {
            $usage += ['names' => $names, 'loaded' => GlobalState::asLoaded($observation)];
            $variables = array_keys($observation->state['variables'] ?? []);
            $usage['untraced'] = array_values(array_filter($variables, Untraced::hasVariable(...)));
        }
        if ($observation->nodes !== []) {
            $usage['objects'] = ['names' => $names] + self::sortsOfObjects($observation);
        }
        $outcome = null;
        $created = array_diff_key($replay->outcome->nodes, $observation->nodes);
        $lacksMarks = array_filter($created, Untraced::uninitialised(...)) !== [];
        if ($observation->gaps !== [] || $lacksMarks || OutcomeComparator::differences($observation, $replay) !== []) {
            if (($failure = self::disagreement($observation, $replay->outcome)) !== null) {
                return new Verdict($failure);
            }
            $outcome = self::adopt($observation, $replay->outcome);
        }
        $failure = self::opaqueResult($observation, $replay->outcome) ?? self::changedState($observation, $before);
        return $failure === null
            ? new Verdict(null, $coverage, $outcome, $usage, isTidy: self::$unchanged !== null)
            : new Verdict($failure);
    }

    /**
     * The given objects' properties that have their declared defaults. They are left to the code,
     * so that an edit of a declaration shows.
     *
     * @return list<array{int, string}> Each with its object's id.
     */
    private static function defaults(Observation $observation): array
    {
        $found = [];
        foreach ($observation->nodes as $id => $node) {
            if ($node->kind === Node::OBJECT && !Lazy::covers($node) && class_exists($node->label, false)) {
                $names = Properties::of($node->label)->atTheirDefaults($node->properties);
                array_push($found, ...array_map(static fn (string $name): array => [$id, $name], $names));
            }
        }
        return $found;
    }

    /** @return array{whole: list<int>, untraced: list<int>} Ids of given objects, as omit.rs wants them. */
    private static function sortsOfObjects(Observation $observation): array
    {
        $sorts = ['whole' => [], 'untraced' => []];
        foreach ($observation->nodes as $id => $node) {
            if ($node->kind === Node::OBJECT && class_exists($node->label, false)) {
                $base = array_key_last(class_parents($node->label)) ?? $node->label;
                if ($base !== \stdClass::class && (new \ReflectionClass($base))->isInternal()) {
                    $sorts['whole'][] = $id;
                }
                if (Untraced::properties($node->label) !== []) {
                    $sorts['untraced'][] = $id;
                }
            }
        }
        return $sorts;
    }

    /** The same for an observation that must hold as it stands. */
    private static function confirm(Observation $observation): Verdict
    {
        Engine\coverage();
        $replay = Replay::of($observation);
        $difference = OutcomeComparator::differences($observation, $replay)[0] ?? null;
        $kind = match (true) {
            $replay->stopped !== null => FailureKind::OutsideCall,
            $replay->departure !== null && $replay->setupFailure === null => FailureKind::LeftTape,
            default => FailureKind::Changed,
        };
        return $difference === null
            ? new Verdict(coverage: Engine\coverage()[0])
            : new Verdict(new Failure($kind, $difference));
    }

    /**
     * A recording can be wrong about which objects are the same, and may have gaps. The replayed
     * outcome may stand in for it only if it agrees with all that the recording does know.
     */
    private static function disagreement(Observation $observation, Outcome $actual): ?Failure
    {
        $recorded = $observation->outcome;
        $comparison = new Comparison($observation->nodes, $recorded->nodes, $actual->nodes, false, false);
        $isPartial = $observation->lacks('generator', 'late', 'destructor');
        $comparison->isPartial = $observation->lacks('pruned');
        $endingIsKnown = !$observation->lacks('delegation')
            && !($observation->lacks('destructor') && $actual->ending === Outcome::THREW);
        $comparison->compare($recorded->yields, array_slice($actual->yields, 0, count($recorded->yields)), 'yields');
        if ($endingIsKnown) {
            OutcomeComparator::compareEndings($comparison, $recorded, $actual);
        }
        $isWhole = !$isPartial && !$comparison->isPartial && $recorded->ending !== Outcome::FATAL;
        if ($isWhole && !$comparison->differences) {
            OutcomeComparator::compareInput($comparison, $observation);
            OutcomeComparator::compareState($comparison, $observation, $actual);
        }
        if (!$isPartial && !$observation->lacks('output')) {
            $comparison->compare($recorded->printed, $actual->printed, 'printed');
        }
        $comparison->compare($recorded->warnings, $actual->warnings, 'warnings');
        if ($comparison->differences === [] || self::followsFromStandIns($observation, $actual)) {
            return null;
        }
        foreach ($actual->ending === Outcome::THREW ? $observation->nodes : [] as $node) {
            $isUnknown = $node->kind === Node::OPAQUE && (!Insides::areIn($node) || isset($node->state['unknown']));
            if ($isUnknown && $observation->handles === []) {
                $why = "it may use a $node->label, whose state cannot be recorded";
                return new Failure(FailureKind::Unusable, $why);
            }
        }
        return new Failure(FailureKind::Changed, $comparison->differences[0]);
    }

    /**
     * What was computed from a secret differs once a stand-in takes its place. A new warning or
     * another kind of ending points to some other cause.
     */
    private static function followsFromStandIns(Observation $observation, Outcome $actual): bool
    {
        $recorded = $observation->outcome;
        $thrown = static fn (Outcome $outcome): ?string => $outcome->ending === Outcome::THREW
            ? ($outcome->nodes + $observation->nodes)[Tag::target($outcome->value)]->label
            : null;
        return $observation->lacks('redacted') && $observation->standIns === []
            && $recorded->ending === $actual->ending
            && $thrown($recorded) === $thrown($actual)
            && count($recorded->warnings) === count($actual->warnings);
    }

    /** @return array<string, mixed> */
    private static function adopt(Observation $observation, Outcome $actual): array
    {
        if ($observation->sends !== null) {
            $steps = count($actual->yields) - ($actual->ending === Outcome::SUSPENDED ? 1 : 0);
            $observation->sends = array_slice($observation->sends, 0, $steps);
        }
        $observation->outcome = $actual;
        return Encoder::outcome($actual, $observation);
    }

    private static function opaqueResult(Observation $observation, Outcome $actual): ?Failure
    {
        foreach ($actual->nodes as $id => $node) {
            if (Insides::areUnknown($node, $observation->nodes[$id] ?? null)) {
                return new Failure(FailureKind::OpaqueResult, $node->label);
            }
        }
        return null;
    }

    /**
     * A call may change state that its observation leaves out only as a cache does: in a static,
     * once, and on the way to an outcome that a second call repeats.
     *
     * @param array<string, int> $before
     */
    private static function changedState(Observation $observation, array $before): ?Failure
    {
        $after = Engine\state();
        $changed = array_keys(array_diff_assoc($after, $before) + array_diff_assoc($before, $after));
        $changed = array_values(array_diff($changed, array_filter($changed, self::holdsAutoloaders(...))));
        if ($changed === []) {
            self::$unchanged = $after;
            return null;
        }
        $globals = array_filter($changed, static fn (string $root): bool => $root[0] === '$');
        $isCache = $globals === []
            && self::showsSomething($observation)
            && OutcomeComparator::differences($observation, Replay::of($observation)) === []
            && (!Engine\coverage()[1] || isset($observation->state['statics']))
            && Engine\state() === $after;
        $root = $globals === [] ? $changed[0] : 'the global ' . reset($globals);
        return $isCache ? null : new Failure(FailureKind::NewState, $root);
    }

    /** Composer's notes each class that it lacks, and loading code is not behaviour. */
    private static function holdsAutoloaders(string $root): bool
    {
        [$class, $property] = explode('::$', $root) + [1 => ''];
        if ($property === '' || !property_exists($class, $property)) {
            return false;
        }
        $value = (new \ReflectionClass($class))->getStaticProperties()[$property] ?? null;
        $loaders = array_column(array_filter(spl_autoload_functions(), is_array(...)), 0);
        $isOther = static fn (mixed $it): bool => !is_object($it) || !in_array($it, $loaders, true);
        return $value !== [] && array_filter(is_array($value) ? $value : [$value], $isOther) === [];
    }

    private static function showsSomething(Observation $observation): bool
    {
        $outcome = $observation->steps === [] ? $observation->outcome : end($observation->steps)->outcome;
        return $outcome->value !== null || $outcome->yields !== [] || $outcome->printed !== ''
            || ($observation->steps === [] && (array) Encoder::outcome($outcome, $observation)['changes'] !== []);
    }
}
