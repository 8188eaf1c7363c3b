<?php

declare(strict_types=1);

namespace Asis\Worker\Intent;

use Asis\Calls\Replay;
use Asis\Fixtures\Decoder;
use Asis\Fixtures\Outcome;
use Asis\Worker\Protocol\Encoder;

/** Holds calls against one business rule. */
final class Rule
{
    /** The line of the user's file that is being read. */
    public static int $line = 0;

    private readonly Callee $callee;
    private readonly ?Condition $when;
    private readonly ?Condition $then;

    /** @var list<Example> */
    private array $examples = [];

    /** @param array<string, mixed> $rule Each part is a pair of its line and its content. */
    public function __construct(array $rule)
    {
        $read = static function (?array $part, \Closure $make): ?object {
            self::$line = $part[0] ?? self::$line;
            return $part === null ? null : $make($part[1]);
        };
        $callee = $this->callee = $read($rule['function'], static fn (string $name): Callee => new Callee($name));
        $condition = static fn (string $code): Condition => new Condition($code, $callee);
        [$this->when, $this->then] = [$read($rule['when'], $condition), $read($rule['then'], $condition)];
        foreach ($rule['examples'] as $row) {
            $this->examples[] = $read($row, static fn (array $cells): Example => new Example($cells, $callee));
        }
    }

    /** @return array{function: string, boundaries: list<array{string, float}>} */
    public function outline(): array
    {
        $boundaries = [...$this->when?->boundaries() ?? [], ...$this->then?->boundaries() ?? []];
        return ['function' => $this->callee->name, 'boundaries' => $boundaries];
    }

    /** @return array<string, mixed> */
    public function tryExample(int $index): array
    {
        $call = $this->examples[$index]->call();
        $obstacle = Call::obstacle($call->replay);
        $facts = new Facts($this->callee, $call->observation, $obstacle ? null : $call->replay->outcome, $obstacle);
        return ['call' => $call->fields(), 'result' => $this->result($facts, $this->examples[$index])];
    }

    /**
     * @param array<string, mixed> $entry
     * @return array<string, mixed> The result on its own outcome, or on the one that it has today.
     */
    public function tryObservation(array $entry, bool $isToday): array
    {
        $observation = Decoder::observation($entry);
        // The caller of a generator that did not finish saw only a part of its output.
        if (!$this->callee->covers($observation) || $observation->outcome->ending === Outcome::SUSPENDED) {
            return ['result' => 'apart'];
        }
        if (!$isToday) {
            return ['result' => $this->result(new Facts($this->callee, $observation, $observation->outcome))];
        }
        if ($observation->sends !== null) {
            $observation->sends = array_pad($observation->sends, Call::STEPS, null);
        }
        $replay = Replay::of($observation);
        $obstacle = Call::obstacle($replay);
        $outcome = $obstacle === null ? $replay->outcome : null;
        return [
            'call' => ['outcome' => $outcome ? Encoder::outcome($outcome, $observation) : null],
            'result' => $this->result(new Facts($this->callee, $observation, $outcome, $obstacle)),
        ];
    }

    /** @return string|array<string, mixed> */
    private function result(Facts $facts, ?Example $own = null): string|array
    {
        try {
            $isAbout = static fn (Example $example): bool => $example->hasInputOf($facts);
            $examples = $own === null ? array_filter($this->examples, $isAbout) : [$own];
            $breaches = array_filter(array_map(static fn (Example $it): ?string => $it->breach($facts), $examples));
            $applies = $breaches === [] && $this->then !== null && ($this->when?->holds($facts) ?? true);
            $breach = $applies ? $this->breach($facts) : reset($breaches);
        } catch (\Throwable $failure) {
            return ['unknown' => $failure->getMessage()];
        }
        return $breach
            ? ['breaks' => ['intended' => $breach, 'value' => $applies ? Intention::of($breach, $facts) : null]]
            : ($applies || $examples !== [] ? 'holds' : 'apart');
    }

    /** A rule that says nothing of exceptions promises a result. */
    private function breach(Facts $facts): ?string
    {
        $ending = $facts->ending();
        $isOpen = $ending === Outcome::RETURNED || ($ending === Outcome::THREW && $this->then->mentions('exception'));
        return $isOpen && $this->then->holds($facts) ? null : $this->then->code;
    }
}
