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
        self::$originals ??= new \WeakMap();
        self::$originals[$double] = $label;
        return $double;
    }

    /**
     * @param list<string> $types
     * @return class-string
     */
    private static function declare(string $label, array $types): string
    {
        $isName = preg_match('/^(?:[a-z_\x80-\xff][\w\x80-\xff]*(?:\\\\(?!$)|$))+$/iD', $label) === 1;
        $exists = $isName && class_exists($label);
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
                $methods[strtolower($method->name)] ??= self::override($method);
            }
        }
        // A class that is gone keeps its name, and its own methods are reached through __call.
        $name = $isName && !$exists ? $label : 'Asis\\Double\\Of' . count(self::$classes);
        $methods['__call'] ??= $exists ? '' : 'public function __call($name, $arguments)
            { return \Asis\Engine\ask($name, $this, \array_values($arguments)); }';
        $head .= $interfaces === [] ? '' : ' implements ' . implode(', ', $interfaces);
        $parts = explode('\\', $name);
        $short = array_pop($parts);
        [$namespace, $body] = [implode('\\', $parts), implode("\n", $methods)];
        eval("namespace $namespace { $modifier class $short$head { $body } }");
        return $name;
    }

    private static function override(\ReflectionMethod $method): string
    {
        if ($method->isDestructor()) {
            return 'public function __destruct() {}';
        }
        $isInherited = !$method->isPublic() || $method->isStatic() || $method->isConstructor() || $method->isFinal();
        if ($isInherited && !$method->isAbstract()) {
            return '';
        }
        $isMagic = str_starts_with($method->name, '__') && $method->name !== '__invoke';
        $parameter = static fn (\ReflectionParameter $it): string => ($it->isPassedByReference() ? '&' : '')
            . ($it->isVariadic() ? '...' : '') . "\$$it->name"
            . ($it->isOptional() && !$it->isVariadic() && !$isMagic ? ' = null' : '');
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
