<?php

declare(strict_types=1);

namespace Asis\Worker\Intent;

use Asis\Fixtures\Observation;
use Asis\Source\Classes;
use Asis\Values\Tag;

/** A function that a person named, in any letter case, and the arguments that they wrote for it. */
final class Callee
{
    public readonly \ReflectionFunctionAbstract $reflection;

    /** As fixtures spell it: under the class that declares it. */
    public readonly string $name;

    /** The class that was named, which may only inherit the method. */
    public readonly ?\ReflectionClass $class;

    /** @var array<string, \ReflectionParameter> */
    public readonly array $parameters;

    public function __construct(string $written)
    {
        [$class, $member] = Classes::split($written);
        if ($class === null ? !function_exists($member) : !Classes::exists($class, true)) {
            $what = $class === null ? "the function `$member`" : "the class `$class`";
            throw new Mistake("$what is not defined. Give it with its namespace, and --bootstrap if it needs one");
        }
        $this->class = $class === null ? null : new \ReflectionClass($class);
        if ($this->class?->hasMethod($member) === false) {
            $public = array_column($this->class->getMethods(\ReflectionMethod::IS_PUBLIC), 'name');
            throw Mistake::unknown('method', $member, $public, "{$this->class->name}::");
        }
        $found = $this->reflection = $this->class?->getMethod($member) ?? new \ReflectionFunction($member);
        $this->name = $class === null ? $found->name : "$found->class::$found->name";
        if ($found->isInternal() || ($class !== null && (!$found->isPublic() || $found->isAbstract()))) {
            throw new Mistake("`$this->name` is built in, abstract or not public. Name a public function of yours");
        }
        $this->parameters = array_column($found->getParameters(), null, 'name');
    }

    public function hasReceiver(): bool
    {
        return $this->class !== null && !$this->reflection->isStatic() && !$this->reflection->isConstructor();
    }

    /** Whether the call was made on the class that was named, or on a subclass of it. */
    public function covers(Observation $observation): bool
    {
        $receiver = $observation->nodes[Tag::target($observation->receiver) ?? 0] ?? null;
        $target = $receiver->label ?? $observation->class ?? Classes::split($observation->function)[0];
        return $this->class === null || $this->class->name === $this->reflection->class
            || is_a($target, $this->class->name, true);
    }

    /** The object to call the method on, from what was written for it. Null stands for `new Class()`. */
    public function receiver(mixed $written): ?object
    {
        if (!$this->hasReceiver()) {
            return $written === null ? null : throw new Mistake("`$this->name` takes no `this`");
        }
        $class = $this->class;
        $needsMore = !$class->isInstantiable() || $class->getConstructor()?->getNumberOfRequiredParameters() > 0;
        if ($written === null && $needsMore) {
            throw new Mistake("`new $class->name()` cannot make the object to call, so give it as `this`");
        }
        $receiver = Hydrator::ofClass($written ?? [], $class->name);
        return $receiver instanceof $class->name ? $receiver : throw new Mistake("`this` is no $class->name");
    }

    /**
     * @param array<mixed> $written A list, or values by parameter.
     * @return array<mixed> Ready to be unpacked: by position up to the first that is left out, then by name.
     */
    public function arguments(array $written): array
    {
        return Hydrator::arguments($written, $this->reflection);
    }

    /**
     * What each parameter holds as the call starts.
     *
     * @param array<mixed> $arguments As they are unpacked.
     * @return array<string, mixed>
     */
    public function bind(array $arguments): array
    {
        $bound = [];
        foreach ($this->parameters as $name => $parameter) {
            $key = array_key_exists($name, $arguments) ? $name : $parameter->getPosition();
            $bound[$name] = match (true) {
                $parameter->isVariadic() => array_merge($arguments),
                array_key_exists($key, $arguments) => $arguments[$key],
                default => $parameter->isDefaultValueAvailable() ? $parameter->getDefaultValue() : null,
            };
            unset($arguments[$key]);
            if (is_int($bound[$name]) && ltrim((string) $parameter->getType(), '?') === 'float') {
                $bound[$name] = (float) $bound[$name];
            }
        }
        return $bound;
    }
}
