<?php

declare(strict_types=1);

namespace Asis\Worker\Intent;

use Asis\Fixtures\Observation;
use Asis\Fixtures\Outcome;
use Asis\Values\Builder;
use Asis\Values\Node;
use Asis\Values\Omissions;

/** A call and its outcome as live values. Each is built when it is asked for, and apart from the others. */
final class Facts
{
    /** @param ?Outcome $outcome Null if the call could not be made. */
    public function __construct(
        public readonly Callee $callee,
        private readonly Observation $observation,
        private readonly ?Outcome $outcome,
        private readonly ?string $obstacle = null,
    ) {
    }

    /** @return array<string, string> What an expression can use besides the parameters, by variable. */
    public static function variables(Callee $callee): array
    {
        $facts = ['output', 'exception', 'printed', 'globals', ...$callee->hasReceiver() ? ['this', 'after'] : []];
        $name = static fn (string $fact): string => isset($callee->parameters[$fact]) ? "{$fact}_" : $fact;
        return array_combine(array_map($name, $facts), $facts);
    }

    public function variable(string $name): mixed
    {
        $fact = self::variables($this->callee)[$name] ?? null;
        return $fact === null ? $this->parameters()[$name] : $this->fact($fact);
    }

    public function fact(string $fact): mixed
    {
        return match ($fact) {
            'this' => $this->before($this->observation->receiver),
            'globals' => $this->before($this->observation->state['globals'] ?? []),
            'after' => $this->after($this->observation->receiver),
            'printed' => $this->outcome()->printed,
            'exception' => $this->ending() === Outcome::THREW ? $this->after($this->outcome()->value) : null,
            'output' => match (true) {
                $this->observation->sends !== null => $this->after(array_column($this->outcome()->yields, 1)),
                $this->ending() === Outcome::RETURNED => $this->after($this->outcome()->value),
                default => null,
            },
        };
    }

    /** @return array<string, mixed> */
    public function parameters(): array
    {
        $arguments = [];
        foreach ($this->before($this->observation->input) as $name => $value) {
            $arguments[in_array($name, $this->observation->named, true) ? $name : count($arguments)] = $value;
        }
        return $this->callee->bind($arguments);
    }

    /** A generator that its caller left unfinished counts as having returned. */
    public function ending(): string
    {
        return $this->outcome()->ending === Outcome::SUSPENDED ? Outcome::RETURNED : $this->outcome()->ending;
    }

    private function outcome(): Outcome
    {
        return $this->outcome ?? throw new \RuntimeException($this->obstacle);
    }

    private function before(mixed $term): mixed
    {
        return self::build($this->observation->nodes, $term);
    }

    private function after(mixed $term): mixed
    {
        return self::build($this->outcome()->nodes + $this->observation->nodes, $term);
    }

    /**
     * An omitted property is left undefined, so an expression that reads it fails.
     *
     * @param array<int, Node> $nodes
     */
    private static function build(array $nodes, mixed $term): mixed
    {
        $builder = new Builder($nodes);
        [$value] = $builder->build([$term]);
        Omissions::begin($nodes, $builder->built);
        return $value;
    }
}
