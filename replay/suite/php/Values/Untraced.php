<?php

declare(strict_types=1);

namespace Asis\Values;

use Asis\Runtime\ProjectRoot;
use Asis\Source\Classes;
use Asis\Source\Memos;

/** What the objects and statics of untraced code hold that is not the project's behaviour. */
final class Untraced
{
    /** @var array{include: list<string>, exclude: list<string>, also: list<string>}|null Null traces all. */
    public static ?array $traced = null;

    /** @var array<string, array<string, \ReflectionProperty>> */
    private static array $properties = [];

    /** @var array<string, bool> */
    private static array $tracedFiles = [];

    /** @return array<string, \ReflectionProperty> By name, those of a class's objects that untraced code declares. */
    public static function properties(string $class): array
    {
        return self::$traced === null || !class_exists($class, false)
            ? []
            : self::$properties[$class] ??= array_filter(Properties::of($class)->declared(), self::declares(...));
    }

    /**
     * Marks for those that a new object has no value for, by which to tell them from ones that its class gains later.
     *
     * @return array<string, Tag>
     */
    public static function uninitialised(Node $node): array
    {
        $names = array_keys(array_diff_key(self::properties($node->label), $node->properties));
        return $node->kind === Node::OBJECT ? array_fill_keys($names, Tag::of(Tag::UNSET)) : [];
    }

    /** @return array<string, mixed> As keys, the memos that differ, and what a new object's class has gained. */
    public static function ignoredProperties(Node $expected, Node $actual, ?Node $given): array
    {
        $ignored = [];
        foreach ($actual->kind === Node::OBJECT ? self::properties($actual->label) : [] as $name => $property) {
            $terms = [$expected->properties[$name] ?? null, $actual->properties[$name] ?? null];
            $isGained = $given === null && !\array_key_exists($name, $expected->properties);
            if ($isGained || self::isMemo($property, $actual->label, $given->properties[$name] ?? null, ...$terms)) {
                $ignored[$name] = true;
            }
        }
        return $ignored;
    }

    /** Whether the terms of a static property, named as `Class::$name`, differ only in how far a memo is filled. */
    public static function isStaticMemo(string $name, mixed $given, mixed $expected, mixed $actual): bool
    {
        [$class, $name] = explode('::$', $name);
        $property = self::$traced !== null && $expected !== $actual ? new \ReflectionProperty($class, $name) : null;
        return $property !== null && self::declares($property)
            && self::isMemo($property, $class, $given, $expected, $actual);
    }

    /** Whether a static variable, named as `function::$name`, is of untraced code. */
    public static function hasVariable(string $name): bool
    {
        [$function] = explode('::$', $name);
        [$class, $method] = Classes::split($function);
        $code = match (true) {
            $class === null => function_exists($function) ? new \ReflectionFunction($function) : null,
            default => method_exists($class, $method) ? new \ReflectionMethod($class, $method) : null,
        };
        return self::$traced !== null && $code !== null && self::holds($code);
    }

    private static function isMemo(\ReflectionProperty $it, string $class, mixed $given, mixed $then, mixed $now): bool
    {
        return $then !== $now && !$it->isPublic() && self::onlyFills($given, $then) && self::onlyFills($given, $now)
            && Memos::includes($it, $class);
    }

    /** An object is no part of a memo, since the code that asked for it may go on to change it. */
    private static function onlyFills(mixed $before, mixed $after): bool
    {
        $isEmpty = $before === null || $before === Tag::of(Tag::UNSET);
        if ($before === $after || !\is_array($after)) {
            $isPlain = Tag::target($after) === null && !$after instanceof ArrayWithState;
            return $before === $after || ($isEmpty && $isPlain);
        }
        $before = $isEmpty ? [] : $before;
        if (!\is_array($before) || array_diff_key($before, $after) !== []) {
            return false;
        }
        foreach ($after as $key => $term) {
            if (!self::onlyFills($before[$key] ?? null, $term)) {
                return false;
            }
        }
        return true;
    }

    private static function declares(\ReflectionProperty $property): bool
    {
        $owner = $property->getDeclaringClass();
        $has = static fn (\ReflectionClass $trait): bool => $trait->hasProperty($property->name);
        while ($trait = current(array_filter($owner->getTraits(), $has))) {
            $owner = $trait;
        }
        return self::holds($owner);
    }

    public static function holds(\ReflectionClass|\ReflectionFunctionAbstract $code): bool
    {
        // Code that was eval'ed has no file to go by.
        $file = ProjectRoot::asToday((string) $code->getFileName());
        return self::$traced !== null && str_ends_with($file, '.php')
            && !(self::$tracedFiles[$file] ??= self::isTraced($file));
    }

    public static function isTraced(string $file): bool
    {
        ['include' => $include, 'exclude' => $exclude, 'also' => $also] = self::$traced;
        return self::matches($also, $file)
            || (self::matches($include ?: ['.'], $file) && !self::matches($exclude, $file));
    }

    /** @param list<string> $globs As in asis.toml. */
    private static function matches(array $globs, string $file): bool
    {
        foreach ($globs as $glob) {
            $pattern = $glob[0] === '/' ? '' : preg_quote(rtrim(ProjectRoot::$today, '/'), '#');
            foreach (array_diff(explode('/', $glob), ['', '.']) as $part) {
                $name = strtr(preg_quote($part, '#'), ['\*' => '[^/]*', '\?' => '[^/]']);
                $pattern .= $part === '**' ? '(?:/[^/]+)*' : "/$name";
            }
            if (preg_match("#^$pattern(?:/|$)#", $file)) {
                return true;
            }
        }
        return false;
    }
}
