<?php

/** Puts a stand-in of every built-in class through every operator, method and function that takes it. */

declare(strict_types=1);

use Asis\Engine;

/** A value of the type, with stand-ins for its objects. */
function sample(?ReflectionType $type, string $class): mixed
{
    $types = $type instanceof ReflectionUnionType ? $type->getTypes() : [$type];
    $names = array_map(static fn (?ReflectionType $it): string => ltrim((string) $it, '?'), $types);
    $fitting = array_filter($names, static fn (string $it): bool => $it === '' || is_a($class, $it, true));
    return $fitting !== [] ? Engine\blank($class) : match ($names[0]) {
        'int', 'float' => 1,
        'bool' => true,
        'array', 'iterable' => [],
        'string', 'mixed' => 'a',
        'callable', 'Closure' => strlen(...),
        'Generator' => (static fn (): Generator => yield)(),
        default => Engine\blank($names[0]),
    };
}

function mayRun(string $name): bool
{
    static $names;
    $names ??= array_flip(file(__DIR__ . '/running.txt', FILE_IGNORE_NEW_LINES));
    return isset($names[$name]);
}

/** @return list<mixed> */
function arguments(ReflectionFunctionAbstract $function, string $class): array
{
    $required = array_slice($function->getParameters(), 0, $function->getNumberOfRequiredParameters());
    return array_map(static fn (ReflectionParameter $it): mixed => sample($it->getType(), $class), $required);
}

/** @return array<string, Closure(object): mixed> */
function uses(ReflectionClass $class): array
{
    $uses = [
        'dump' => static fn (object $it): mixed => [print_r($it, true), var_export($it, true), json_encode($it)],
        'clone' => static fn (object $it): mixed => print_r(clone $it, true),
        'compare' => static fn (object $it): mixed => $it == Engine\blank($it::class),
        'array' => static fn (object $it): mixed => [(array) $it, get_object_vars($it)],
        'number' => static fn (object $it): mixed => [(bool) $it, (int) $it, $it + 1],
        'string' => static fn (object $it): mixed => "$it",
        'count' => static fn (object $it): mixed => count($it),
        'serialize' => static fn (object $it): mixed => serialize($it),
        'entry' => static fn (object $it): mixed => $it[0],
        'has entry' => static fn (object $it): mixed => isset($it[0]),
        'set entry' => static fn (object $it): mixed => $it[0] = 1,
        'collect' => static fn (object $it): mixed => gc_collect_cycles(),
        'foreach' => static function (object $it): void {
            foreach ($it as $ignored) {
                break;
            }
        },
    ];
    foreach (['other', ...array_column($class->getProperties(ReflectionProperty::IS_PUBLIC), 'name')] as $name) {
        $uses["\$$name"] = static fn (object $it): mixed => [isset($it->$name), $it->$name];
        $uses["\$$name ="] = static fn (object $it): mixed => $it->$name = '1';
    }
    foreach ($class->getMethods(ReflectionMethod::IS_PUBLIC) as $method) {
        if (mayRun("$method->class::$method->name")) {
            $uses["$method->name()"] = static fn (object $it): mixed
                => $method->invokeArgs($it, arguments($method, $class->name));
        }
    }
    foreach ($class->getExtension()?->getFunctions() ?? [] as $function) {
        $takes = static fn (ReflectionParameter $it): bool => str_contains("{$it->getType()}", $class->name)
            || (!$it->hasType() && $class->isFinal() && $class->getExtensionName() !== 'standard');
        if (mayRun($function->name) && array_filter($function->getParameters(), $takes) !== []) {
            $uses["$function->name()"] = static fn (): mixed
                => $function->invokeArgs(arguments($function, $class->name));
        }
    }
    return $uses;
}

/**
 * @param array<string, Closure(object): mixed> $uses
 * @return list<string> Those that ended PHP.
 */
function crashes(string $class, array $uses): array
{
    [$ending, $started] = Engine\isolate(static function () use ($class, $uses): void {
        ob_start(static fn (): string => '');
        foreach ($uses as $name => $use) {
            Engine\report($name);
            foreach ([false, true] as $isLoading) {
                try {
                    Engine\run(static fn (): mixed => @$use(Engine\blank($class)), $isLoading);
                } catch (Throwable) {
                    continue;
                }
            }
        }
    }, 60_000);
    // A fatal error is PHP's own way to refuse some uses.
    $own = in_array($ending, ['returned', 'fatal'], true) ? [] : ["$class: " . end($started)];
    $left = array_slice($uses, count($started));
    return [...$own, ...($left === [] ? [] : crashes($class, $left))];
}

$report = ['uses' => 0, 'crashes' => []];
foreach (get_declared_classes() as $name) {
    $class = new ReflectionClass($name);
    // Replay makes these in other ways.
    $isReal = $class->isEnum() || $class->isSubclassOf(Throwable::class) || in_array($name, ['Closure', 'Generator']);
    if ($class->isInternal() && !$class->isAbstract() && !$isReal) {
        $report['uses'] += count($uses = uses($class));
        array_push($report['crashes'], ...crashes($class->name, $uses));
    }
}
echo json_encode($report);
