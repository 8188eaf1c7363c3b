<?php

declare(strict_types=1);

namespace Asis\Worker\Intent;

use Asis\Calls\Replay;
use Asis\Fixtures\Decoder;
use Asis\Fixtures\Observation;
use Asis\Fixtures\Outcome;
use Asis\Values\Builder;
use Asis\Values\Snapshot;
use Asis\Worker\Protocol\Encoder;
use Asis\Worker\Protocol\Json;

/** A call that nobody recorded, as an observation, with the outcome that today's code gives it. */
final class Call
{
    /** How far a generator is followed. */
    public const STEPS = 4096;

    public readonly Observation $observation;
    public readonly Replay $replay;

    /** @var array<string, mixed> The fields of a flat entry that say what the call was given. */
    private readonly array $given;

    /** @param array<mixed> $arguments As they are unpacked. */
    public function __construct(Callee $callee, ?object $receiver, array $arguments)
    {
        [$input, $parameters] = [[], array_values($callee->parameters)];
        foreach ($arguments as $key => $value) {
            $parameter = $parameters[$key] ?? $callee->parameters[$key] ?? null;
            $name = $parameter === null || $parameter->isVariadic() ? $key : $parameter->name;
            $input[$name] = $value;
            if ($parameter?->isPassedByReference()) {
                $arguments[$key] = &$input[$name];
            }
        }
        $snapshot = new Snapshot([], new Builder([]), false);
        $described = new Outcome();
        $described->value = $snapshot->term([$receiver, $input]);
        $described->nodes = $snapshot->nodes();
        ksort($described->nodes);
        ['output' => $terms, 'created' => $objects] = Encoder::outcome($described, new Observation());
        $isInherited = $receiver === null && $callee->class?->name !== ($callee->reflection->class ?? null);
        $this->given = [
            'origin' => 'derived',
            'function' => $callee->name,
            'class' => $isInherited ? $callee->class->name : null,
            'this' => $terms[0],
            'input' => (object) $terms[1],
            'named' => array_values(array_filter(array_keys($arguments), is_string(...))),
            'objects' => $objects,
        ];
        $observation = $this->observation = Decoder::call(Decoder::json(Json::of($this->given)->text));
        $observation->sends = $callee->reflection->isGenerator() ? array_fill(0, self::STEPS, null) : null;
        $this->replay = Replay::of($observation);
        $outcome = $observation->outcome = $this->replay->outcome;
        if ($observation->sends !== null) {
            $steps = count($outcome->yields) - ($outcome->ending === Outcome::SUSPENDED ? 1 : 0);
            $observation->sends = array_slice($observation->sends, 0, $steps);
        }
    }

    /** Why a replay has no outcome, if it has none. */
    public static function obstacle(Replay $replay): ?string
    {
        return $replay->stopped === null
            ? $replay->setupFailure?->message
            : "it makes an outside call, $replay->stopped";
    }

    /** @return array{given: array<string, mixed>, outcome: ?array<string, mixed>} */
    public function fields(): array
    {
        $hasOutcome = self::obstacle($this->replay) === null;
        $outcome = $hasOutcome ? Encoder::outcome($this->replay->outcome, $this->observation) : null;
        return ['given' => $this->given, 'outcome' => $outcome];
    }
}
