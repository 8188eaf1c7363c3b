<?php

declare(strict_types=1);

namespace Asis\Worker\Misfits;

use Asis\Calls\Replay;
use Asis\Failures\FailureKind;
use Asis\Fixtures\Observation;
use Asis\Fixtures\Outcome;
use Asis\Source\Classes;
use Asis\Values\Node;
use Asis\Values\Omissions;
use Asis\Values\Properties;
use Asis\Values\Tag;
use Asis\Worker\Protocol\Failure;

/**
 * Holds the fixture of a failing call against today's classes and signature. If it no longer fits them,
 * today's outcome is one that no caller would get.
 */
final class Misfit
{
    private const MOST_DIFFERENCES = 8;

    /** @param list<string> $gained The properties that classes are known to have gained, as `Cart::$total`. */
    public static function of(Observation $observation, Replay $replay, array $gained): ?Failure
    {
        $calls = ($observation->steps ?? []) ?: ($observation->sapi === null ? [$observation] : []);
        $nodes = [];
        foreach ($calls as $call) {
            $nodes += $call->nodes + $call->outcome->nodes;
        }
        $types = new Types($nodes);
        $found = array_merge(...array_map(static fn (Observation $it): array => self::arguments($it, $types), $calls));
        if ($found === [] && $calls === [$observation]) {
            $found = self::values($observation, $types)
                ?: ($replay->setupFailure === null ? self::lacking($observation, $replay->outcome, $gained) : []);
        }
        $found = array_slice(array_unique($found, SORT_REGULAR), 0, self::MOST_DIFFERENCES);
        return $found === [] ? null : new Failure(FailureKind::Misfit, 'the fixture no longer fits the code', $found);
    }

    /** Whether the engine objects to something today, and did not in the recording. It may miss a global or a key. */
    public static function stumbles(Observation $observation, Outcome $today): bool
    {
        $warnings = static fn (Outcome $it): int => count(preg_grep('/^E_WARNING: /', $it->warnings));
        $classes = $observation->state === [] && $observation->nodes === []
            ? [\Error::class]
            : [\Error::class, \TypeError::class, \ArgumentCountError::class];
        $errors = static fn (Outcome $it): int => count(array_filter(
            [$it, ...$it->steps ?? []],
            static fn (Outcome $it): bool => in_array(self::thrown($it), $classes, true),
        ));
        $locked = [$observation->outcome, ...array_column($observation->steps ?? [], 'outcome')];
        return $warnings($today) > $warnings($locked[0]) || $errors($today) > array_sum(array_map($errors, $locked));
    }

    private static function thrown(Outcome $outcome): ?string
    {
        return $outcome->ending === Outcome::THREW
            ? $outcome->nodes[Tag::target($outcome->value) ?? '']->label ?? null
            : null;
    }

    /** Null if it is not loaded, or is reached through a magic method. */
    private static function callee(Observation $call, Types $types): ?\ReflectionFunctionAbstract
    {
        [$declarer, $member] = Classes::split($call->function);
        if ($declarer === null) {
            return function_exists($member) ? new \ReflectionFunction($member) : null;
        }
        $class = $call->receiver === null ? $call->class : $types->of($call->receiver);
        $class = $call->viaParent || !class_exists($class ?? '', false) ? $declarer : $class;
        return Classes::exists($class, false) ? Classes::member($class, $member) : null;
    }

    /** @return list<array<string, string>> The arguments that today's parameters would not take as they were meant. */
    private static function arguments(Observation $call, Types $types): array
    {
        // One that the recorded code refused as well shows nothing.
        $wasRefused = is_a(self::thrown($call->outcome) ?? '', \TypeError::class, true);
        if ($wasRefused || ($callee = self::callee($call, $types)) === null) {
            return [];
        }
        $parameters = $callee->getParameters();
        $rest = $callee->isVariadic() ? array_pop($parameters) : null;
        $byName = array_column($parameters, null, 'name');
        [$found, $open] = [[], $byName];
        $differ = static fn (int|string $name, string $before, string $after): array
            => ['path' => "\$$name of $call->function", 'before' => $before, 'after' => $after];
        foreach (array_keys($call->input) as $position => $name) {
            $isNamed = in_array($name, $call->named, true);
            $parameter = ($isNamed ? $byName[$name] ?? null : $parameters[$position] ?? null) ?? $rest;
            $given = $types->of($call->input[$name]);
            unset($open[$parameter->name ?? '']);
            $found[] = match (true) {
                $parameter === null => is_string($name) ? $differ($name, $given, 'no such parameter') : null,
                isset($byName[$name]) && $byName[$name] !== $parameter => $differ($name, $given, 'in another place'),
                $types->takes($parameter->getType(), $call->input[$name], !$call->strictTypes) => null,
                default => $differ($name, $given, (string) $parameter->getType()),
            };
        }
        foreach ($open as $name => $parameter) {
            $found[] = $parameter->isOptional() ? null : $differ($name, 'nothing', 'required');
        }
        return array_values(array_filter($found));
    }

    /** @return array<int, Node> The given objects whose classes are loaded. */
    private static function objects(Observation $call): array
    {
        $isLoaded = static fn (Node $it): bool => $it->kind === Node::OBJECT && class_exists($it->label, false);
        return array_filter($call->nodes, $isLoaded);
    }

    /** @return array<string, string> */
    private static function ofProperty(string $class, string $name, string $before, string $after): array
    {
        $property = Properties::of($class)->declaration($name);
        return ['path' => $property, 'before' => $before, 'after' => $after, 'property' => $property];
    }

    /** @return list<array<string, string>> The stored values that their properties' types no longer take. */
    private static function values(Observation $call, Types $types): array
    {
        $found = [];
        foreach (self::objects($call) as $node) {
            foreach (array_intersect_key(Properties::of($node->label)->declared(), $node->properties) as $name => $it) {
                $term = $node->properties[$name];
                if ($term !== Tag::of(Tag::UNSET) && !$types->takes($it->getType(), $term, false)) {
                    $found[] = self::ofProperty($node->label, $name, $types->of($term), (string) $it->getType());
                }
            }
        }
        return $found;
    }

    /**
     * The properties that the fixture knows nothing of, if the call uses one. To tell, it is made again while
     * the extension watches them.
     *
     * @param list<string> $gained
     * @return list<array<string, string>>
     */
    private static function lacking(Observation $call, Outcome $today, array $gained): array
    {
        [$watched, $found, $sources] = [clone $call, [], []];
        $stumbles = self::stumbles($call, $today);
        $isConstructor = strcasecmp(Classes::split($call->function)[1], '__construct') === 0;
        foreach (self::objects($call) as $id => $node) {
            $code = $sources[$node->label] ??= new ClassCode(new \ReflectionClass($node->label));
            $isInTheMaking = $isConstructor && $id === Tag::target($call->receiver);
            $names = $isInTheMaking ? [] : self::unknown($node, $code, $stumbles, $gained);
            if ($names === []) {
                continue;
            }
            $omitted = trim(($node->state[Omissions::FIELD] ?? '') . ' ' . implode(' ', $names));
            $state = [Omissions::FIELD => $omitted] + $node->state;
            $watched->nodes[$id] = new Node($node->kind, $node->label, $state, $node->properties);
            foreach (array_keys($names) as $name) {
                $found[] = self::ofProperty($node->label, $name, 'nothing', 'needed');
            }
        }
        $watched->hasOmissions = true;
        return $found !== [] && Replay::of($watched)->setupFailure !== null ? $found : [];
    }

    /**
     * @param list<string> $gained
     * @return array<string, string> By their names in fixtures.
     */
    private static function unknown(Node $node, ClassCode $code, bool $stumbles, array $gained): array
    {
        $declared = Properties::of($node->label)->declared();
        $omitted = array_flip(explode(' ', $node->state[Omissions::FIELD] ?? ''));
        $isUsers = static fn (\ReflectionProperty $it): bool => $it->getDeclaringClass()->isUserDefined();
        $absent = array_filter(array_diff_key($declared, $node->properties, $omitted), $isUsers);
        if ($absent === [] || isset($omitted['*']) || isset($node->state['lazy'])) {
            return [];
        }
        // Another property may have taken the place of one that is gone.
        $isGone = static fn (int|string $name): bool => !$code->mayAdd((string) $name);
        $isReshaped = array_filter(array_keys(array_diff_key($node->properties, $declared)), $isGone) !== [];
        $isNew = static fn (\ReflectionProperty $it, string $name): bool => $isReshaped
            || ($stumbles && (!$it->hasDefaultValue() || Properties::of($node->label)->isAtDefault($name, null)))
            || in_array(Properties::of($node->label)->declaration($name), $gained, true);
        $unknown = array_filter($absent, $isNew, ARRAY_FILTER_USE_BOTH) + $code->constructed($absent);
        return array_map(static fn (\ReflectionProperty $it): string => $it->name, $unknown);
    }
}
