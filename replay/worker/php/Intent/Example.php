<?php

declare(strict_types=1);

namespace Asis\Worker\Intent;

use Asis\Fixtures\Outcome;
use Asis\Source\Classes;

/** One row of a rule's table: an input, and what the function is meant to make of it. */
final class Example
{
    private readonly ?object $receiver;

    /** @var array<mixed> */
    private readonly array $arguments;

    /** @param array{input: string, this: ?string, output: ?string, exception: ?string} $row Values are PHP source. */
    public function __construct(private readonly array $row, private readonly Callee $callee)
    {
        $this->arguments = $callee->arguments(Condition::evaluate($row['input']));
        $this->receiver = $callee->receiver(Condition::evaluate($row['this'] ?? 'null'));
        $count = count($this->arguments);
        $most = $callee->reflection->isVariadic() ? $count : count($callee->parameters);
        if ($count < $callee->reflection->getNumberOfRequiredParameters() || $count > $most) {
            $names = implode(', ', array_keys($callee->parameters));
            throw new Mistake("`input` has $count of the arguments of `$callee->name($names)`");
        }
        if ($row['exception'] !== null && !Classes::exists($row['exception'], true)) {
            throw new Mistake("the class `{$row['exception']}` is not defined. Give it with its namespace");
        }
        Condition::evaluate($row['output'] ?? 'null');
    }

    public function call(): Call
    {
        return new Call($this->callee, $this->receiver, $this->arguments);
    }

    public function hasInputOf(Facts $facts): bool
    {
        $own = [$this->receiver, $this->callee->bind($this->arguments)];
        return Likeness::difference($own, [$facts->fact('this'), $facts->parameters()], '') === null;
    }

    /** How the outcome departs from the intended one, if it does. */
    public function breach(Facts $facts): ?string
    {
        ['output' => $output, 'exception' => $class] = $this->row;
        return match (true) {
            $class !== null => $facts->fact('exception') instanceof $class ? null : "it should throw $class",
            $output === null => null,
            $facts->ending() !== Outcome::RETURNED => "it should return $output",
            default => Likeness::difference(Condition::evaluate($output), $facts->fact('output'), 'the output'),
        };
    }
}
