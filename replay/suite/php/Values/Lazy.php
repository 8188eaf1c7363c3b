<?php

declare(strict_types=1);

namespace Asis\Values;

use Asis\Failures\Unavailable;

/** The ghosts and proxies of PHP 8.4 and later. Nothing here runs an initializer of the program's. */
final class Lazy
{
    public static function covers(Node $node): bool
    {
        return $node->kind === Node::OBJECT && (isset($node->state['lazy']) || isset($node->state['instance']));
    }

    /** @return array<string, mixed>|null Null for an object that is not lazy, or no longer. */
    public static function read(object $object): ?array
    {
        $class = new \ReflectionClass($object);
        if ($class->isUninitializedLazyObject($object)) {
            return ['lazy' => true, 'initializer' => $class->getLazyInitializer($object)];
        }
        $instance = $class->initializeLazyObject($object);
        return $instance === $object ? null : ['instance' => $instance];
    }

    /**
     * PHP does not show how an object is lazy, and a recording may lack its initializer.
     *
     * @param array<string, mixed> $state
     * @return array<string, mixed>
     */
    public static function compared(array $state, bool $withInitializer): array
    {
        unset($state['serializesLazily']);
        $state = isset($state['lazy']) ? ['lazy' => true] + $state : $state;
        return $withInitializer ? $state : array_diff_key($state, ['initializer' => true]);
    }

    /**
     * For an object that has just been allocated.
     *
     * @param array<string, mixed> $state
     * @param \Closure(): never $unknown Takes the place of an initializer that was not recorded.
     */
    public static function make(object $object, array $state, \Closure $unknown): void
    {
        if (PHP_VERSION_ID < 80400) {
            throw Unavailable::unusable('a lazy object needs PHP 8.4');
        }
        $class = new \ReflectionClass($object);
        $options = $class::SKIP_DESTRUCTOR;
        $options |= isset($state['serializesLazily']) ? $class::SKIP_INITIALIZATION_ON_SERIALIZE : 0;
        $initializer = is_callable($state['initializer'] ?? null) ? $state['initializer'] : $unknown;
        if (isset($state['instance'])) {
            $class->resetAsLazyProxy($object, static fn (): object => $state['instance'], $options);
            $class->initializeLazyObject($object);
        } elseif ($state['lazy'] === 'proxy') {
            $class->resetAsLazyProxy($object, $initializer, $options);
        } else {
            $class->resetAsLazyGhost($object, $initializer, $options);
        }
    }
}
