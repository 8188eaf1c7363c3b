<?php

declare(strict_types=1);

namespace Asis\Worker\Misfits;

use Asis\Runtime\ProjectRoot;
use Asis\Source\Tokens;

/** What the source of a class, its parents and its traits does with the properties of `$this`. */
final class ClassCode
{
    /** @var array<string, Tokens> */
    private array $files = [];

    /** @param \ReflectionClass<object> $class */
    public function __construct(private readonly \ReflectionClass $class)
    {
    }

    /**
     * Those that the constructor gives a value which cannot be their default. A fixture leaves out a property
     * that has its default, so one that lacks any of these was recorded from another constructor.
     *
     * @param array<string, \ReflectionProperty> $properties
     * @return array<string, \ReflectionProperty>
     */
    public function constructed(array $properties): array
    {
        $found = array_filter($properties, static fn (\ReflectionProperty $it): bool => $it->isPromoted());
        $pending = array_filter([$this->class->getConstructor()]);
        for ($seen = []; $method = array_pop($pending); $seen["$method->class::$method->name"] = true) {
            if (isset($seen["$method->class::$method->name"])) {
                continue;
            }
            [$tokens, $at, $last] = $this->body($method);
            for ($depth = 0; $at < $last; $at++) {
                $depth += $tokens->is($at, '{', T_CURLY_OPEN) <=> $tokens->is($at, '}');
                array_push($pending, ...$this->called($method, $tokens, $at));
                if (!self::isOfThis($tokens, $at) || !$tokens->is($at + 3, '=')) {
                    continue;
                }
                $value = $tokens->line($at + 4, $tokens->endOfExpression($at + 4));
                $isCertain = $depth === 0 && $tokens->is($at - 1, ';', '{', '}');
                foreach ($properties as $name => $it) {
                    $isSet = $it->name === $tokens->all[$at + 2]->text
                        && (!$it->hasDefaultValue() || ($isCertain && !self::mayBeDefault($value, $it, $method)));
                    $found += $isSet ? [$name => $it] : [];
                }
            }
        }
        return $found;
    }

    /** Whether an object may come by a property of this name, though the class does not declare it. */
    public function mayAdd(string $name): bool
    {
        for ($class = $this->class; $class; $class = $class->getParentClass()) {
            if ($class->isInternal() || $class->getAttributes(\AllowDynamicProperties::class) !== []) {
                return true;
            }
            foreach ($class->getMethods() as $method) {
                [$tokens, $at, $last] = $this->body($method);
                for (; $at < $last; $at++) {
                    $isComputed = $tokens->is($at + 1, T_VARIABLE, '{');
                    if ($tokens->is($at, T_OBJECT_OPERATOR) && ($isComputed || $tokens->all[$at + 1]->text === $name)) {
                        return true;
                    }
                }
            }
        }
        return false;
    }

    private static function isOfThis(Tokens $tokens, int $at): bool
    {
        return $tokens->all[$at]->text === '$this' && $tokens->is($at + 1, T_OBJECT_OPERATOR);
    }

    /** @return list<\ReflectionMethod> The method of the same object whose call starts at this token, if any. */
    private function called(\ReflectionMethod $caller, Tokens $tokens, int $at): array
    {
        $class = match (true) {
            !$tokens->is($at + 3, '(') => false,
            self::isOfThis($tokens, $at) => $this->class,
            $tokens->all[$at]->text === 'parent' => $caller->getDeclaringClass()->getParentClass(),
            default => false,
        };
        $name = $tokens->all[$at + 2]->text ?? '';
        return $class && $class->hasMethod($name) ? [$class->getMethod($name)] : [];
    }

    private static function mayBeDefault(string $value, \ReflectionProperty $property, \ReflectionMethod $in): bool
    {
        try {
            $default = $property->getDefaultValue();
            foreach ($in->getParameters() as $it) {
                if ($value === "\$$it->name") {
                    return ($default === null && $it->getType()?->allowsNull())
                        || ($it->isDefaultValueAvailable() && $it->getDefaultValue() === $default);
                }
            }
        } catch (\Error) {
            return false; // It names a constant that only the call was given.
        }
        $spellings = $default === [] ? ['[ ]', 'array ( )'] : [var_export($default, true), json_encode($default)];
        return in_array(strtolower($value), array_map(strtolower(...), array_filter($spellings, is_string(...))), true);
    }

    /** @return array{?Tokens, int, int} The tokens of its file, the first within its braces, and the closing one. */
    private function body(\ReflectionMethod $method): array
    {
        $file = $method->isInternal() || $method->isAbstract() ? '' : ProjectRoot::asToday($method->getFileName());
        if (!is_file($file)) {
            return [null, 0, 0];
        }
        $tokens = $this->files[$file] ??= new Tokens(file_get_contents($file));
        foreach ($tokens->all as $at => $token) {
            $name = $tokens->is($at + 2, '(') ? $at + 1 : $at + 2;
            $isIt = $token->id === T_FUNCTION && $token->line >= $method->getStartLine()
                && strcasecmp($tokens->all[$name]->text, $method->name) === 0;
            if ($isIt) {
                $open = $tokens->find($name, '{');
                return [$tokens, $open + 1, $tokens->partner($open)];
            }
        }
        return [null, 0, 0];
    }
}
