<?php

declare(strict_types=1);

namespace Asis\Values;

use Asis\Engine;
use Asis\Failures\Unavailable;
use Asis\Source\Classes;

/** Makes objects of a collaborator's type whose every public method asks the tape. */
final class Doubles
{
    /** @var array<string, class-string> */
    private static array $classes = [];

    /** @var \WeakMap<object, string>|null */
    private static ?\WeakMap $originals = null;

    /** The class that this object stands for, if it is a double. */
    public static function original(object $object): ?string
    {
        return self::$originals[$object] ?? null;
    }

    /** @param list<string> $types The parent and interfaces, for when the class itself is not there. */
    public static function make(string $label, array $types): object
    {
        if ($label === \Closure::class) {
            $double = static function (mixed ...$arguments) use (&$double): mixed {
                return Engine\ask('__invoke', $double, array_values($arguments));
            };
        } else {
            $double = Engine\blank(self::$classes[$label] ??= self::declare($label, $types));
        }
        return self::standingFor($label, $double);
    }

    /**
     * Nothing is known of its code or its state, so any use but a recorded call is noticed. It has
     * a name of its own, since another test may generate the real class.
     *
     * @param list<string> $types The parents from the nearest on, and the interfaces.
     */
    public static function ofGenerated(string $label, array $types): object
    {
        $parents = array_slice(array_filter($types, class_exists(...)), 0, 1);
        $types = [...$parents, ...array_filter($types, interface_exists(...))];
        $class = self::$classes[implode(' ', ['', $label, ...$types])] ??= self::declare($label, $types, true);
        $double = Engine\blank($class);
        return Engine\omit($double, '*')
            ? self::standingFor($label, $double)
            : throw Unavailable::unusable("nothing can stand in for $label, which extends a built-in class");
    }

    private static function standingFor(string $label, object $double): object
    {
        self::$originals ??= new \WeakMap();
        self::$originals[$double] = $label;
        return $double;
    }

    /**
     * @param list<string> $types
     * @return class-string
     */
    private static function declare(string $label, array $types, bool $isGenerated = false): string
    {
        $isName = preg_match('/^(?:[a-z_\x80-\xff][\w\x80-\xff]*(?:\\\\(?!$)|$))+$/iD', $label) === 1;
        $exists = $isName && !$isGenerated && class_exists($label);
        $types = $exists ? [$label] : array_filter($types, static fn (string $it): bool => Classes::exists($it, true));
        $types = array_map(static fn (string $type): \ReflectionClass => new \ReflectionClass($type), $types);
        [$head, $interfaces, $methods, $modifier] = ['', [], [], ''];
        foreach ($types as $type) {
            if (!$type->isInterface()) {
                Engine\unseal($type->name);
                [$head, $modifier] = [" extends \\$type->name", $type->isReadOnly() ? 'readonly' : ''];
            } elseif ($type->name !== \Traversable::class) {
                $interfaces[] = "\\$type->name";
            }
            foreach ($type->getMethods() as $method) {
                $methods[strtolower($method->name)] ??= self::override($method, $isGenerated);
            }
        }
        // A class that is gone keeps its name, and its own methods are reached through __call.
        $own = 'Asis\\Double\\Of' . count(self::$classes);
        $name = $isName && !$exists ? ($isGenerated ? "$own\\$label" : $label) : $own;
        $methods['__call'] ??= $exists ? '' : 'public function __call($name, $arguments)
            { return \Asis\Engine\ask($name, $this, \array_values($arguments)); }';
        $head .= $interfaces === [] ? '' : ' implements ' . implode(', ', $interfaces);
        $parts = explode('\\', $name);
        $short = array_pop($parts);
        [$namespace, $body] = [implode('\\', $parts), implode("\n", $methods)];
        eval("namespace $namespace { $modifier class $short$head { $body } }");
        return $name;
    }

    private static function override(\ReflectionMethod $method, bool $withProtected): string
    {
        if ($method->isDestructor()) {
            return 'public function __destruct() {}';
        }
        $isHidden = $withProtected ? $method->isPrivate() : !$method->isPublic();
        $isInherited = $isHidden || $method->isStatic() || $method->isConstructor() || $method->isFinal();
        if ($isInherited && !$method->isAbstract()) {
            return '';
        }
        $parameter = static fn (\ReflectionParameter $it): string => ($it->isPassedByReference() ? '&' : '')
            . ($it->isVariadic() ? '...' : '') . "\$$it->name"
            . ($it->isOptional() && !$it->isVariadic() ? ' = null' : '');
        $type = self::type($method->getReturnType() ?? $method->getTentativeReturnType(), $method->getDeclaringClass());
        [$modifier, $receiver] = $method->isStatic() ? ['static ', 'null'] : ['', '$this'];
        $ask = "\\Asis\\Engine\\ask('$method->name', $receiver, \\func_get_args());";
        return "public {$modifier}function " . ($method->returnsReference() ? '&' : '')
            . "$method->name(" . implode(', ', array_map($parameter, $method->getParameters())) . ')'
            . ($type === '' ? '' : ": $type")
            . (in_array($type, ['void', 'never'], true) || $method->isConstructor()
                ? " { $ask }"
                : " { \$asisAnswer = $ask return \$asisAnswer; }");
    }

    /** @param \ReflectionClass<object> $owner */
    private static function type(?\ReflectionType $type, \ReflectionClass $owner): string
    {
        $builtIn = 'void|never|null|false|true|bool|int|float|string|array|iterable|object|callable|mixed|static';
        return preg_replace_callback('/[\w\\\\\x80-\xff]+/', static fn (array $name): string => match (true) {
            preg_match("/^(?:$builtIn)$/D", $name[0]) === 1 => $name[0],
            $name[0] === 'self' => "\\$owner->name",
            $name[0] === 'parent' => '\\' . get_parent_class($owner->name),
            default => "\\$name[0]",
        }, (string) $type) ?? throw Unavailable::unusable("a double of $owner->name cannot be declared");
    }
}
