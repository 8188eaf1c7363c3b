<?php

declare(strict_types=1);

namespace Asis\Values;

use Asis\Engine;
use Asis\Failures\Unavailable;
use Asis\Runtime\Extension;
use Asis\Source\Carried;
use Asis\Source\Classes;
use Asis\Source\Outline;
use Asis\Source\VirtualFile;

/** A closure is where it is declared and what it binds. It is rebuilt from today's source. */
final class Closures
{
    private const OF_FUNCTION = '(...)';

    /** @var array<string, array{\Closure, list<string>}> Factories and variable names, by label. */
    private static array $factories = [];

    /**
     * The labels that fit the closure (none if its source is gone), its state and its variables.
     *
     * @return array{list<string>, array<string, mixed>, array<string, mixed>}
     */
    public static function read(\Closure $closure): array
    {
        $function = new \ReflectionFunction($closure);
        $scope = $function->getClosureScopeClass()?->name;
        $called = $function->getClosureCalledClass()?->name;
        $state = $scope !== null && $function->isAnonymous() ? ['scope' => Classes::labels($scope)[0]] : [];
        if ($function->getClosureThis() !== null) {
            $state['this'] = $function->getClosureThis();
        } elseif ($called !== null && $called !== $scope) {
            $state['called'] = Classes::labels($called)[0];
        }
        if (!$function->isAnonymous()) {
            $owner = $scope === null ? '' : Classes::labels($scope)[0] . '::';
            return [[$owner . $function->name . self::OF_FUNCTION], $state, []];
        }
        $parameters = array_map(static fn (\ReflectionParameter $it): string => $it->name, $function->getParameters());
        $labels = Outline::of((string) $function->getFileName())?->labelsAt($function->getStartLine(), $parameters);
        return [$labels ?? [], $state + Insides::read($closure), $function->getClosureUsedVariables()];
    }

    /**
     * @param array<string, mixed> $state
     * @param array<mixed> $variables
     */
    public static function make(string $label, array $state, array $variables): \Closure
    {
        if (str_ends_with($label, self::OF_FUNCTION)) {
            return self::ofFunction(substr($label, 0, -strlen(self::OF_FUNCTION)), $state);
        }
        [$factory, $names] = isset($state['source'])
            ? [Carried::run(self::factory($state['source']), $state['preamble'] ?? ''), []]
            : self::$factories[$label] ??= self::compile($label);
        // The names of variables are not behaviour, so renamed ones are matched by position.
        if ($names !== [] && count($names) === count($variables) && array_diff(array_keys($variables), $names) !== []) {
            $variables = array_combine($names, $variables);
        }
        $scope = ($state['scope'] ?? \Closure::class) === \Closure::class ? 'static' : Classes::named($state['scope']);
        $closure = \Closure::bind($factory, $state['this'] ?? null, $scope)($variables);
        isset($state['statics']) && Extension::isLoaded() && Engine\set_inside($closure, $state);
        return $closure;
    }

    /** Compiles what make() would, and runs none of it. */
    public static function prepare(string $label): void
    {
        if (!str_ends_with($label, self::OF_FUNCTION)) {
            self::$factories[$label] ??= self::compile($label);
        }
    }

    /** @return array{\Closure, list<string>} */
    private static function compile(string $label): array
    {
        $snippet = Outline::snippet($label);
        $code = $snippet->standalone(self::factory($snippet->code));
        return [VirtualFile::run($snippet->file, $code), $snippet->variables];
    }

    private static function factory(string $closure): string
    {
        return 'return function () { \extract(\func_get_arg(0), \EXTR_REFS); return ' . $closure . '; };';
    }

    /** @param array<string, mixed> $state */
    private static function ofFunction(string $name, array $state): \Closure
    {
        [$class, $method] = Classes::split($name);
        if ($class === null) {
            return function_exists($name)
                ? $name(...)
                : throw Unavailable::missing("function $name is not defined");
        }
        $class = Classes::named($class);
        if (method_exists($class, $method) && !isset($state['called'])) {
            return (new \ReflectionMethod($class, $method))->getClosure($state['this'] ?? null);
        }
        $callable = [$state['this'] ?? Classes::named($state['called'] ?? $class), $method];
        $scope = (new \ReflectionClass($class))->isUserDefined() ? $class : null;
        return \Closure::bind(static fn (): \Closure => \Closure::fromCallable($callable), null, $scope)();
    }
}
