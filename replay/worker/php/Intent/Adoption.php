<?php

declare(strict_types=1);

namespace Asis\Worker\Intent;

use Asis\Engine;
use Asis\Failures\FailureKind;
use Asis\Fixtures\Outcome;
use Asis\Worker\Jobs\Probe;
use Asis\Worker\Protocol\Failure;

/** Makes an observation of a hand-written entry, if today's code does what the entry says. */
final class Adoption
{
    /**
     * @param array{input?: mixed, this?: mixed, output?: mixed, exception?: array<string, mixed>} $entry
     * @param ?string $receiver PHP source for the object to call, where the entry has none.
     * @return array<string, mixed> The `call`, and a `failure` if it cannot be locked.
     */
    public static function of(Callee $callee, array $entry, ?string $receiver): array
    {
        $failures = [];
        foreach (self::readings($callee, $entry) as $written) {
            try {
                $object = $callee->receiver($entry['this'] ?? Condition::evaluate($receiver ?? 'null'));
                $answer = self::attempt($callee, $object, $callee->arguments($written), $entry);
            } catch (Mistake $mistake) {
                $answer = $mistake;
            }
            if (is_array($answer) && !isset($answer['failure'])) {
                return $answer;
            }
            $failures[] = $answer;
        }
        return current(array_filter($failures, is_array(...))) ?: throw $failures[0];
    }

    /**
     * `input` is the list of arguments, the arguments by name, or the only argument itself.
     * Where it could be two of these, the outcome decides. The likelier comes first.
     *
     * @param array<string, mixed> $entry
     * @return list<array<mixed>>
     */
    private static function readings(Callee $callee, array $entry): array
    {
        $input = $entry['input'] ?? null;
        $first = current($callee->parameters);
        $required = $callee->reflection->getNumberOfRequiredParameters();
        if (!is_array($input)) {
            return $input === null && $required === 0 ? [[], ...$first ? [[null]] : []] : [[$input]];
        }
        $types = Hydrator::typeNames($first ? $first->getType() : null);
        $takesWhole = $first && $required <= 1 && !$first->isVariadic()
            && array_diff($types, ['null', 'bool', 'false', 'true', 'int', 'float', 'string']) !== [];
        if (!$takesWhole) {
            return [$input];
        }
        $count = count($input);
        $isTooLong = $count > count($callee->parameters) && !$callee->reflection->isVariadic();
        if (array_is_list($input) && ($count < $required || $isTooLong)) {
            return [[$input]];
        }
        $isWholeLikelier = array_is_list($input) && in_array('array', $types, true) && !is_array($input[0] ?? []);
        return $isWholeLikelier ? [[$input], $input] : [$input, [$input]];
    }

    /**
     * @param array<mixed> $arguments
     * @param array<string, mixed> $entry
     * @return array<string, mixed>
     */
    private static function attempt(Callee $callee, ?object $receiver, array $arguments, array $entry): array
    {
        $state = Engine\state();
        $call = new Call($callee, $receiver, $arguments);
        $failure = Failure::obstacle($call->replay);
        if ($failure === null) {
            $wrong = self::difference($entry, new Facts($callee, $call->observation, $call->replay->outcome));
            $failure = $wrong === null ? self::repeat($call, $state) : new Failure(FailureKind::Changed, $wrong);
        }
        return ['call' => $call->fields(), 'failure' => $failure];
    }

    /**
     * Makes the call again, under the checks that a recorded one gets.
     *
     * @param array<string, int> $state That of the process before the first call.
     */
    private static function repeat(Call $call, array $state): ?Failure
    {
        $failure = Probe::examine($call->observation, $state)->failure;
        $differs = in_array($failure?->kind, [FailureKind::Changed, FailureKind::LeftTape], true);
        return $differs ? new Failure(FailureKind::NewState, 'a second call gives another outcome') : $failure;
    }

    /** @param array<string, mixed> $entry */
    private static function difference(array $entry, Facts $facts): ?string
    {
        $written = $entry['exception'] ?? null;
        if ($written === null) {
            return $facts->ending() === Outcome::RETURNED
                ? Likeness::difference($entry['output'] ?? null, $facts->fact('output'), 'the output')
                : 'it should return ' . Likeness::shown($entry['output'] ?? null);
        }
        $thrown = $facts->fact('exception');
        $class = $thrown === null ? '' : '\\' . $thrown::class;
        if (!str_ends_with(strtolower($class), strtolower("\\{$written['class']}"))) {
            return "it should throw {$written['class']}";
        }
        $actual = ['class' => $written['class'], 'message' => $thrown->getMessage(), 'code' => $thrown->getCode()];
        return Likeness::difference($written, array_intersect_key($actual, $written), 'the exception');
    }
}
