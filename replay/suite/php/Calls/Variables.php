<?php

declare(strict_types=1);

namespace Asis\Calls;

use Asis\Source\Classes;

/** The globals, static properties and constants through which a story's caller and the project tell each other things. */
final class Variables
{
    /** @return list<mixed> Empty if it has no value. */
    public static function read(string $group, string $name): array
    {
        if ($group !== 'statics') {
            return match ($group) {
                'globals' => array_key_exists($name, $GLOBALS) ? [$GLOBALS[$name]] : [],
                'constants' => defined($name) ? [constant($name)] : [],
            };
        }
        [$class, $property] = explode('::$', $name);
        $found = Classes::exists($class, false) && property_exists($class, $property)
            ? new \ReflectionProperty($class, $property)
            : null;
        return $found?->isStatic() && $found->isPublic() && $found->isInitialized() ? [$found->getValue()] : [];
    }

    public static function write(string $group, string $name, mixed $value): void
    {
        [$class, $property] = explode('::$', $name) + [1 => ''];
        match ($group) {
            'globals' => $GLOBALS[$name] = $value,
            'statics' => $class::$$property = $value,
            'constants' => defined($name) || define($name, $value),
        };
    }

    /** Legacy files expect the global scope, so their variables are tied to the globals. */
    public static function includeGlobally(string $file, bool $isOnce = true): mixed
    {
        $include = static function (): array {
            foreach (array_keys($GLOBALS) as $asisGlobal) {
                $$asisGlobal = &$GLOBALS[$asisGlobal];
            }
            unset($asisGlobal);
            return [func_get_arg(1) ? require_once func_get_arg(0) : require func_get_arg(0), get_defined_vars()];
        };
        [$result, $variables] = \Closure::bind($include, null, null)($file, $isOnce);
        foreach ($variables as $name => $value) {
            $GLOBALS[$name] ??= $value;
        }
        return $result;
    }
}
