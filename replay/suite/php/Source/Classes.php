<?php

declare(strict_types=1);

namespace Asis\Source;

use Asis\Failures\Unavailable;

/** Classes by their labels in fixtures: a name, or where an anonymous class is declared. */
final class Classes
{
    /** @var array<string, class-string> */
    private static array $byLabel = [];

    /** @var array<string, list<string>> */
    private static array $labels = [];

    public static function exists(string $name, bool $autoload): bool
    {
        return class_exists($name, $autoload) || interface_exists($name, false) || trait_exists($name, false);
    }

    /** @return class-string */
    public static function named(string $label): string
    {
        return self::$byLabel[$label] ??= match (true) {
            str_starts_with($label, Outline::ANONYMOUS) => self::declareAnonymous($label),
            self::exists($label, true) => $label,
            default => throw Unavailable::missing("class $label is not defined"),
        };
    }

    /** @return list<string> More than one only for anonymous classes that start on the same line. */
    public static function labels(string $class): array
    {
        if (!str_contains($class, "@anonymous\0")) {
            return [$class];
        }
        $reflection = new \ReflectionClass($class);
        return self::$labels[$class] ??= Outline::of((string) $reflection->getFileName())
            ?->labelsAt($reflection->getStartLine(), null) ?: ['class@anonymous'];
    }

    /** @param class-string $class An anonymous one, whose source is in no file. */
    public static function label(string $class, string $label): void
    {
        [self::$byLabel[$label], self::$labels[$class]] = [$class, [$label]];
    }

    /** @return array{?string, string} The class's label, if any, and the member's name. */
    public static function split(string $name): array
    {
        $at = strrpos($name, '::');
        return $at === false ? [null, $name] : [substr($name, 0, $at), substr($name, $at + 2)];
    }

    /** A method, or a property's hook such as `$gross.get`. */
    public static function member(string $label, string $member): ?\ReflectionMethod
    {
        $class = new \ReflectionClass(self::named($label));
        if ($member[0] !== '$') {
            return $class->hasMethod($member) ? $class->getMethod($member) : null;
        }
        [$name, $hook] = explode('.', substr($member, 1));
        $hasHooks = PHP_VERSION_ID >= 80400 && $class->hasProperty($name);
        return $hasHooks ? $class->getProperty($name)->getHooks()[$hook] ?? null : null;
    }

    public static function enumCase(string $name): \UnitEnum
    {
        return defined($name) ? constant($name) : throw Unavailable::missing("enum case $name is not defined");
    }

    /** @return class-string */
    private static function declareAnonymous(string $label): string
    {
        $snippet = Outline::snippet($label);
        $before = get_declared_classes();
        VirtualFile::run($snippet->file, $snippet->standalone("try { $snippet->code; } catch (\\Exception) {}"));
        foreach (array_diff(get_declared_classes(), $before) as $class) {
            if (in_array($label, self::labels($class), true)) {
                self::$labels[$class] = [$label];
                return $class;
            }
        }
        throw Unavailable::unusable("$label cannot be declared apart from its function");
    }
}
