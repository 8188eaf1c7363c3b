<?php

declare(strict_types=1);

namespace Asis\Tape;

use Asis\Failures\Unavailable;
use Asis\Source\Classes;
use Asis\Values\Closures;

/** Finds the function that a built-in called back, among what the code has handed to built-ins. */
final class Callables
{
    /** @var array<int, array<int, object>> By the id of the object that keeps them, or 0, and then by their own. */
    private array $kept = [];

    /** @var list<\WeakReference<object>> */
    private array $given = [];

    /** @param array<mixed> $values What the call was given, of which one may have been handed over earlier. */
    public function give(array $values): void
    {
        $this->given = array_map(\WeakReference::create(...), array_values(array_filter($values, is_object(...))));
    }

    /** Null if there are several, since nothing says which. */
    private function onlyGiven(?string $label): ?object
    {
        $class = $label === null ? null : Classes::named($label);
        $objects = array_map(static fn (\WeakReference $it): ?object => $it->get(), $this->given);
        $found = array_filter($objects, static fn (?object $it): bool => $class !== null && $it instanceof $class);
        return count($found) === 1 ? reset($found) : null;
    }

    /** @param list<mixed> $arguments */
    public function remember(?object $receiver, array $arguments): void
    {
        $keeper = self::id($receiver ?? $arguments[0] ?? null);
        $this->kept[$keeper] = self::objectsIn($arguments) + ($this->kept[$keeper] ?? []);
    }

    private static function id(mixed $keeper): int
    {
        return is_object($keeper) && !$keeper instanceof \Closure ? spl_object_id($keeper) : 0;
    }

    /**
     * @param array<mixed> $values
     * @return array<int, object> Closures and the code's own, as deep as a method lies in a list of options.
     */
    private static function objectsIn(array $values, int $depth = 0): array
    {
        $found = [];
        foreach ($values as $value) {
            if ($value instanceof \Closure || (is_object($value) && (new \ReflectionClass($value))->isUserDefined())) {
                $found[spl_object_id($value)] = $value;
            } elseif (is_array($value) && $depth < 2) {
                $found += self::objectsIn($value, $depth + 1);
            }
        }
        return $found;
    }

    /**
     * @param list<mixed> $operands The built-in's receiver, if any, and its arguments.
     * @param mixed $subject The callback's first argument, which for curl says whose callback it is.
     */
    public function find(Exchange $callback, array $operands, mixed $subject): ?\Closure
    {
        $name = $callback->call->function;
        $keepers = array_filter([self::id($subject), self::id($operands[0] ?? null)]);
        $likely = array_map(fn (int $keeper): array => $this->kept[$keeper] ?? [], $keepers);
        foreach ([self::objectsIn($operands), ...$likely, ...array_reverse($this->kept)] as $objects) {
            foreach ($objects as $object) {
                if (($found = self::of($object, $name)) !== null) {
                    return $found;
                }
            }
        }
        [$class, $method] = Classes::split($name);
        return match (true) {
            isset($callback->call->hidden['binds']) => $this->handedOverEarlier($callback),
            $class === null => function_exists($name) ? $name(...) : null,
            str_contains($method, '#') => null,
            default => self::method($callback->call->class ?? $class, $method, $class)
                ?? ($this->hasKeptAny() || ($owner = $this->onlyGiven($class)) === null
                    ? null
                    : self::method($owner, $method, $class)),
        };
    }

    /** If so, an edit may have put that in the place of the one that was recorded. */
    private function hasKeptAny(): bool
    {
        return array_filter($this->kept) !== [];
    }

    /** Made anew from today's source. */
    private function handedOverEarlier(Exchange $callback): ?\Closure
    {
        $call = $callback->call;
        $owner = isset($call->hidden['has this']) ? $this->onlyGiven($call->class) : false;
        if ($owner === null || $this->hasKeptAny()) {
            return null;
        }
        $state = array_filter(['scope' => $call->class, 'this' => $owner]);
        try {
            return Closures::make($call->function, $state, $call->hidden['binds']);
        } catch (Unavailable) {
            return null;
        }
    }

    /** A tape of format 2 names a method without its class. */
    public static function of(object $object, string $name): ?\Closure
    {
        [$class, $method] = Classes::split($name);
        if ($object instanceof \Closure) {
            $isIt = static fn (string $label): bool
                => $label === $name || $label === "$name(...)" || str_ends_with($label, "::$name(...)");
            return array_filter(Closures::read($object)[0], $isIt) === [] ? null : $object;
        }
        return $class === null || $object instanceof (Classes::named($class))
            ? self::method($object, $method, $class)
            : null;
    }

    /** A built-in may call a private method. */
    private static function method(object|string $target, string $name, ?string $declarer): ?\Closure
    {
        $class = is_object($target) ? $target::class : Classes::named($target);
        $class = method_exists($class, $name) || $declarer === null ? $class : Classes::named($declarer);
        $method = method_exists($class, $name) ? new \ReflectionMethod($class, $name) : null;
        return match (true) {
            $method === null || !$method->isUserDefined() => null,
            $method->isStatic() => \Closure::bind(static fn (): \Closure => $class::$name(...), null, $method->class)(),
            default => is_object($target) ? $method->getClosure($target) : null,
        };
    }
}
