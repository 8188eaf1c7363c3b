<?php

declare(strict_types=1);

namespace Asis\Calls;

use Asis\Failures\Unavailable;
use Asis\Fixtures\Observation;
use Asis\Source\Classes;

/** Works out how to call an observation's function the way its caller did. */
final class Invocation
{
    /**
     * Loads what the call needs, and returns a closure that makes it.
     *
     * @param array<mixed> $input The built arguments, by parameter.
     */
    public static function prepare(Observation $observation, ?object $receiver, array $input): \Closure
    {
        $arguments = [];
        foreach (array_keys($input) as $position => $name) {
            $arguments[in_array($name, $observation->named, true) ? $name : $position] = &$input[$name];
        }
        [$declarer, $method] = Classes::split($observation->function);
        $target = $declarer === null ? null : $receiver ?? Classes::named($observation->class ?? $declarer);
        if (is_string($target) && strtolower($method) === '__construct') {
            return static fn (): object => $observation->strictTypes
                ? new $target(...$arguments)
                : Coercing::construct($target, $arguments);
        }
        $callable = match (true) {
            $target === null => $method,
            $method[0] === '$' => self::ofHook($observation->viaParent ? $declarer : null, $receiver, $method),
            $observation->viaParent => self::ofParent(Classes::named($declarer), $target, $method),
            default => self::ofMagic($target, strtolower($method)) ?? [$target, $method],
        };
        if (!is_callable($callable)) {
            throw Unavailable::missing("$observation->function is not defined" . ($target ? ', or not public' : ''));
        }
        return static fn (): mixed => $observation->strictTypes
            ? $callable(...$arguments)
            : Coercing::call($callable, $arguments);
    }

    /** Reached through the property, so that a plain one may take a hook's place. */
    private static function ofHook(?string $parent, object $target, string $member): ?\Closure
    {
        [$name, $hook] = explode('.', substr($member, 1));
        if ($parent !== null) {
            return Classes::member($parent, $member)?->getClosure($target);
        }
        return $hook === 'get'
            ? static fn (): mixed => $target->$name
            : static fn (mixed $value): mixed => Coercing::assign($target, $name, $value);
    }

    private static function ofParent(string $parent, object|string $target, string $method): ?\Closure
    {
        if (!method_exists($parent, $method)) {
            return null;
        }
        if (is_object($target)) {
            return (new \ReflectionMethod($parent, $method))->getClosure($target);
        }
        $forward = static fn (mixed &...$arguments): mixed => forward_static_call_array([$parent, $method], $arguments);
        return \Closure::bind($forward, null, $target);
    }

    /**
     * These are reached through the syntax that stands for them, so that PHP's guards against
     * recursion hold, and a real member may take their place.
     */
    private static function ofMagic(object|string $target, string $method): ?\Closure
    {
        return match ($method) {
            '__call', '__callstatic' => static fn (string $name, array $arguments): mixed
                => Coercing::call([$target, $name], $arguments),
            '__get' => static fn (string $name): mixed => $target->$name,
            '__set' => static function (string $name, mixed $value) use ($target): void {
                $target->$name = $value;
            },
            default => null,
        };
    }
}
