<?php

declare(strict_types=1);

namespace Asis\Worker\Intent;

use Asis\Runtime\Fence;
use Asis\Runtime\Monitor;
use Asis\Source\Classes;

/** A rule's `when` or `then`: a PHP expression over a call and its outcome. */
final class Condition
{
    private const COMPARISONS = [
        '<', '>', T_IS_SMALLER_OR_EQUAL, T_IS_GREATER_OR_EQUAL,
        T_IS_EQUAL, T_IS_IDENTICAL, T_IS_NOT_EQUAL, T_IS_NOT_IDENTICAL,
    ];

    /** @var list<\PhpToken> */
    private readonly array $tokens;

    /** @var list<string> The variables that it reads from the call. */
    private array $variables = [];

    public function __construct(public readonly string $code, private readonly Callee $callee)
    {
        $tokens = $this->tokens = self::parse($code);
        $known = [...array_keys($callee->parameters), ...array_keys(Facts::variables($callee))];
        [$own, $isDeclaring] = [[], false];
        foreach ($tokens as $at => $token) {
            $isDeclaring = $token->is([T_FN, T_FUNCTION]) || ($isDeclaring && !$token->is(')'));
            $name = substr($token->text, 1);
            if ($token->is(T_INSTANCEOF) && !$tokens[$at + 1]->is([T_VARIABLE, T_STATIC, '('])) {
                // PHP takes a misspelt class for one that nothing is an instance of.
                $class = $tokens[$at + 1]->text;
                $isKnown = strtolower($class) === 'self' || Classes::exists($class, true);
                $isKnown or throw new Mistake("the class `$class` is not defined. Give it with its namespace");
            } elseif (!$token->is(T_VARIABLE) || $tokens[$at - 1]->is(T_DOUBLE_COLON)) {
                continue;
            } elseif ($tokens[$at + 1]->is('=') && !$isDeclaring) {
                throw new Mistake("`$token->text =` assigns. Compare with `===`");
            } elseif ($isDeclaring) {
                $own[] = $name;
            } elseif (in_array($name, $known, true)) {
                $this->variables[] = $name;
            } elseif (!in_array($name, $own, true)) {
                throw Mistake::unknown('variable', $name, $known, '$');
            }
        }
    }

    /** @return list<\PhpToken> */
    private static function parse(string $code): array
    {
        try {
            $tokens = \PhpToken::tokenize("<?php ($code\n);", TOKEN_PARSE);
        } catch (\CompileError $error) {
            throw new Mistake("not a PHP expression ({$error->getMessage()})");
        }
        return array_values(array_filter($tokens, static fn (\PhpToken $it): bool => !$it->isIgnorable()));
    }

    /** The value of an expression that has no variables. */
    public static function evaluate(string $code): mixed
    {
        self::parse($code);
        return \Closure::bind(static fn (): mixed => eval("return ($code\n);"), null, null)();
    }

    public function mentions(string $fact): bool
    {
        return in_array(array_search($fact, Facts::variables($this->callee), true), $this->variables, true);
    }

    /** @return list<array{string, float}> Each parameter that is compared with a number, and the number. */
    public function boundaries(): array
    {
        $number = function (int $at): ?float {
            $sign = ($this->tokens[$at - 1] ?? null)?->is('-') ? -1 : 1;
            $isNumber = ($this->tokens[$at] ?? null)?->is([T_LNUMBER, T_DNUMBER]);
            return $isNumber ? $sign * (float) str_replace('_', '', $this->tokens[$at]->text) : null;
        };
        $found = [];
        foreach ($this->tokens as $at => $token) {
            if ($token->is(self::COMPARISONS)) {
                $found[] = [$this->tokens[$at - 1]->text, $number($at + ($this->tokens[$at + 1]->is('-') ? 2 : 1))];
                $found[] = [$this->tokens[$at + 1]->text, $number($at - 1)];
            }
        }
        $found = array_map(static fn (array $it): array => [substr($it[0], 1), $it[1]], $found);
        $isOne = fn (array $it): bool => isset($this->callee->parameters[$it[0]], $it[1]) && is_finite($it[1]);
        return array_values(array_filter($found, $isOne));
    }

    /** Throws if it gives no plain answer. */
    public function holds(Facts $facts): bool
    {
        $given = $this->value($facts);
        return is_bool($given) ? $given : $this->fail('it gives ' . Likeness::shown($given) . ', not true or false');
    }

    /** It sees private members, as the function itself does. Throws if it gives no value. */
    public function value(Facts $facts): mixed
    {
        $names = array_values(array_unique($this->variables));
        $values = array_combine($names, array_map($facts->variable(...), $names));
        $receiver = $values['this'] ?? null;
        unset($values['this']);
        $parameters = implode(', ', array_map(static fn (string $name): string => "\$$name", array_keys($values)));
        $compile = fn (): \Closure => eval("return function ($parameters) { return ($this->code\n); };");
        $test = $compile()->bindTo($receiver, $this->callee->reflection->class ?? null);

        $monitor = new Monitor();
        [$given, $obstacle] = [null, 'it exits'];
        Fence::call(static function () use ($test, $values, &$given, &$obstacle): void {
            try {
                [$given, $obstacle] = [$test(...array_values($values)), null];
            } catch (\Throwable $thrown) {
                $obstacle = $thrown->getMessage();
            }
        });
        $monitor->finish();
        $stopped = Fence::stopped();
        $obstacle = $stopped === null ? $monitor->warnings[0] ?? $obstacle : "it makes an outside call, $stopped";
        return $obstacle === null ? $given : $this->fail($obstacle);
    }

    private function fail(string $why): never
    {
        throw new \RuntimeException("cannot tell whether `$this->code`: $why");
    }
}
