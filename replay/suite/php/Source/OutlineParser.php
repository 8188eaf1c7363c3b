<?php

declare(strict_types=1);

namespace Asis\Source;

use Asis\Runtime\ProjectRoot;

/** Walks a file's tokens, and cuts out what its Outline lists. */
final class OutlineParser
{
    /** @var array<string, Snippet> Named functions, classes and constants, by kind and name. */
    public array $declarations = [];

    /** @var array<string, Snippet> Closures and anonymous classes, by label. */
    public array $snippets = [];

    /** @var array<string, int> */
    private array $counts = [];

    /** The file's path as the code sees it. */
    private readonly string $seen;

    private string $namespace = '';
    private string $imports = '';
    private bool $isStrict = false;

    public function __construct(private readonly string $file, private readonly Tokens $tokens)
    {
        $this->seen = ProjectRoot::asSeen($file);
        $this->walk(0, count($tokens->all) - 1, $this->seen, $this->seen, null);
    }

    /**
     * @param string $owner What closures are counted in.
     * @param string $classOwner What anonymous classes are counted in.
     * @param ?string $class The class whose members these tokens are.
     */
    private function walk(int $index, int $last, string $owner, string $classOwner, ?string $class): void
    {
        $isTop = $owner === $this->seen && $class === null;
        for (; $index <= $last; $index++) {
            $index = match ($this->tokens->all[$index]->id) {
                T_FUNCTION, T_FN => $this->atFunction($index, $owner, $classOwner, $class),
                T_CLASS, T_INTERFACE, T_TRAIT, T_ENUM => $this->atClass($index, $owner, $classOwner, $isTop),
                T_NAMESPACE, T_USE, T_DECLARE => $isTop ? $this->atPreamble($index) : $index,
                T_CONST, T_STRING => $isTop ? $this->atConstant($index) : $index,
                T_VARIABLE => $class !== null ? $this->atProperty($index, $class) : $index,
                default => $index,
            };
        }
    }

    private function atPreamble(int $index): int
    {
        $tokens = $this->tokens;
        if ($tokens->is($index, T_NAMESPACE)) {
            $this->namespace = $tokens->is($index + 1, '{') ? '' : $tokens->all[$index + 1]->text;
            $this->imports = '';
        } elseif ($tokens->is($index, T_DECLARE)) {
            $directives = $tokens->line($index, $tokens->partner($index + 1));
            $this->isStrict = $this->isStrict || stripos($directives, 'strict_types = 1') !== false;
        } elseif (!$tokens->is($index + 1, '(')) {
            $end = $tokens->find($index, ';', T_CLOSE_TAG);
            $this->imports .= $tokens->line($index, $end - 1) . '; ';
            return $end;
        }
        return $index;
    }

    /** Only constants that need no other code to run are kept. */
    private function atConstant(int $index): int
    {
        $tokens = $this->tokens;
        $isDefine = strtolower($tokens->all[$index]->text) === 'define' && $tokens->is($index + 1, '(');
        if ($isDefine || $tokens->is($index, T_CONST)) {
            $end = $isDefine ? $tokens->partner($index + 1) : $tokens->find($index, ';', T_CLOSE_TAG) - 1;
            $name = $isDefine ? trim($tokens->all[$index + 2]->text, '\'"') : $this->qualified($index + 1);
            $isLiteral = static fn (\PhpToken $token): bool => !$token->is([T_VARIABLE, ord('(')]);
            $value = array_slice($tokens->all, $index + 2, $end - $index - 1);
            if (count(array_filter($value, $isLiteral)) === count($value)) {
                $this->declarations["constant $name"] ??= $this->snippetOf($index, $tokens->text($index, $end) . ';');
            }
        }
        return $index;
    }

    private function atFunction(int $index, string $owner, string $classOwner, ?string $class): int
    {
        $tokens = $this->tokens;
        $open = $tokens->find($index, '(');
        $isArrow = $tokens->is($index, T_FN);
        $body = $tokens->find($open, ...($isArrow ? [T_DOUBLE_ARROW] : ['{', ';']));
        $end = $isArrow ? $tokens->endOfExpression($body + 1) : $tokens->partner($body);
        if ($open - 1 > $index && $tokens->all[$open - 1]->text !== '&') {
            $name = $class === null ? $this->qualified($open - 1) : "$class::" . $tokens->all[$open - 1]->text;
            if ($class === null && $owner === $this->seen) {
                $this->declare("function $name", $index, $end);
            }
            if ($class !== null) {
                // A promoted property may have hooks.
                $this->walk($open + 1, $tokens->partner($open) - 1, $owner, $classOwner, $class);
            }
            $this->walk($body, $end, $name, str_starts_with($name, Outline::ANONYMOUS) ? $classOwner : $name, null);
            return $end;
        }
        $parameters = $tokens->variables($open, $tokens->partner($open));
        $mentioned = $tokens->variables($tokens->partner($open), $isArrow ? $end : $body);
        $variables = array_values(array_diff($mentioned, $parameters, ['this']));
        $code = ($tokens->is($index - 1, T_STATIC) ? 'static ' : '') . $tokens->text($index, $end);
        $label = $owner . '#' . $this->count("closure $owner");
        $this->snippets[$label] = $this->snippetOf($index, $code, $parameters, $variables);
        $this->walk($body, $end, $owner, $classOwner, null);
        return $end;
    }

    /** Each of its hooks is a function of its own. */
    private function atProperty(int $index, string $class): int
    {
        $tokens = $this->tokens;
        $open = $tokens->find($index, '{', ';', ',', ')');
        if (!$tokens->is($open, '{')) {
            return $index;
        }
        for ($at = $open + 1; $at < $tokens->partner($open); $at = $end + 1) {
            $hook = $tokens->find($at, T_STRING);
            $end = $tokens->find($hook, '{', ';', T_DOUBLE_ARROW);
            $end = $tokens->is($end, '{') ? $tokens->partner($end) : $tokens->find($end, ';');
            $name = "$class::{$tokens->all[$index]->text}." . strtolower($tokens->all[$hook]->text);
            $this->walk($hook, $end, $name, $name, null);
        }
        return $tokens->partner($open);
    }

    private function atClass(int $index, string $owner, string $classOwner, bool $isTop): int
    {
        $tokens = $this->tokens;
        $body = $tokens->find($index, '{');
        $end = $tokens->partner($body);
        if ($tokens->is($index + 1, T_STRING)) {
            $name = $this->qualified($index + 1);
            if ($isTop) {
                $this->declare("class $name", $index, $end);
            }
        } else {
            $name = Outline::ANONYMOUS . $classOwner . '#' . $this->count("class $classOwner") . ')';
            $arguments = $tokens->is($index + 1, '(') ? $tokens->partner($index + 1) : $index;
            $lines = str_repeat("\n", $tokens->all[$arguments + 1]->line - $tokens->all[$index]->line);
            $modifiers = $tokens->line($this->firstModifier($index), $index);
            // The class is declared before the argument throws, so no constructor runs.
            $code = "new $modifiers (throw new \\Exception()) $lines" . $tokens->text($arguments + 1, $end);
            $this->snippets[$name] = $this->snippetOf($index, $code);
            $this->walk($index + 1, $arguments, $owner, $classOwner, null);
        }
        $this->walk($body, $end, $name, $classOwner, $name);
        return $end;
    }

    private function firstModifier(int $index): int
    {
        $tokens = $this->tokens;
        while ($tokens->is($tokens->partner($index - 1), T_FINAL, T_ABSTRACT, T_READONLY, T_ATTRIBUTE)) {
            $index = $tokens->partner($index - 1);
        }
        return $index;
    }

    private function declare(string $key, int $index, int $end): void
    {
        $first = $this->firstModifier($index);
        $this->declarations[$key] ??= $this->snippetOf($first, $this->tokens->text($first, $end));
    }

    private function qualified(int $index): string
    {
        return ltrim($this->namespace . '\\' . $this->tokens->all[$index]->text, '\\');
    }

    private function count(string $key): int
    {
        return $this->counts[$key] = ($this->counts[$key] ?? 0) + 1;
    }

    /**
     * @param list<string>|null $parameters
     * @param list<string> $variables
     */
    private function snippetOf(int $index, string $code, ?array $parameters = null, array $variables = []): Snippet
    {
        $line = $this->tokens->all[$index]->line;
        $preamble = "namespace $this->namespace { $this->imports";
        return new Snippet($this->file, $line, $this->isStrict, $preamble, $code, $parameters, $variables);
    }
}
