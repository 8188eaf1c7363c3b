<?php

declare(strict_types=1);

namespace Asis\Tape;

use Asis\Source\Classes;

/**
 * Finds a method that a built-in would call today, and that was not there when it was recorded.
 * What the built-in would make of it is unknown, so the tape no longer answers for it.
 */
final class Lacked
{
    /** Such as "Tea::__wakeup". */
    public static function gained(Exchange $exchange): ?string
    {
        $call = $exchange->call;
        foreach ($call->outcome->state['hidden']['without'] ?? $call->hidden['without'] ?? [] as $label => $names) {
            $class = new \ReflectionClass(Classes::named($label));
            foreach (array_filter(explode(' ', $names)) as $name) {
                if (($found = self::find($class, $name)) !== null) {
                    return "$label::$found";
                }
            }
        }
        return null;
    }

    /**
     * @param \ReflectionClass<object> $class
     * @param string $name A method, an interface, or a property's hook in which `*` is any property.
     */
    private static function find(\ReflectionClass $class, string $name): ?string
    {
        if ($name[0] === '$') {
            foreach (PHP_VERSION_ID >= 80400 ? $class->getProperties() : [] as $property) {
                if (isset($property->getHooks()['set']) && in_array($name, ['$*.set', "\$$property->name.set"], true)) {
                    return "\$$property->name.set";
                }
            }
            return null;
        }
        if (interface_exists($name, false)) {
            return $class->implementsInterface($name) ? get_class_methods($name)[0] : null;
        }
        $method = $class->hasMethod($name) ? $class->getMethod($name) : null;
        return $method?->isUserDefined() ? $method->name : null;
    }
}
