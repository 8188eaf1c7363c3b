<?php

declare(strict_types=1);

namespace Asis\Values;

use Asis\Engine;
use Asis\Runtime\Extension;
use Asis\Source\Classes;

/**
 * Memory streams, hash contexts, formatters, XML nodes and reflections: opaque values whose insides the
 * extension can describe. One of these builds the values of one input, so that nodes share their document.
 */
final class Insides
{
    /** These serve to rebuild a value, and two that differ only in them behave alike. */
    private const UNCOMPARED = ['handle' => true, 'stream' => true, 'workings' => true];

    /** @var array<string, object> See Xml. */
    private array $documents = [];

    /** @return array<string, mixed> Empty for any other value. */
    public static function read(mixed $value): array
    {
        return Extension::isLoaded() ? Engine\inside($value) : [];
    }

    public static function areIn(Node $node): bool
    {
        return $node->kind === Node::OPAQUE && array_diff_key($node->state, ['handle' => 1, 'options' => 1]) !== [];
    }

    /** Whether nothing would show a change in it. */
    public static function areUnknown(Node $node, ?Node $given): bool
    {
        return $node->kind === Node::OPAQUE
            && (isset($node->state['unknown']) ? !isset($given->state['unknown']) : !$given && $node->state === []);
    }

    /**
     * @param array<string, mixed> $state
     * @return array<string, mixed>
     */
    public static function compared(array $state): array
    {
        return array_diff_key($state, self::UNCOMPARED);
    }

    /**
     * Without an interval's rules or a closure's static variables, unless the other side has them too.
     * An earlier asis did not record them all, and without the extension they cannot be read.
     *
     * @param array<string, mixed> $state
     * @param array<string, mixed> $other
     * @return array<string, mixed>
     */
    public static function ofBoth(array $state, array $other): array
    {
        return array_diff_key($state, array_diff_key(['rules' => true, 'statics' => true], $other));
    }

    /** Gives null for what cannot be built, which then gets a stand-in like any other opaque value. */
    public function make(Node $node): mixed
    {
        $state = $node->state;
        try {
            return match (true) {
                !Extension::isLoaded() => null,
                isset($state['stream']) => self::stream($state),
                isset($state['algorithm']) => self::hash($state),
                isset($state['xml']) => Xml::make(Classes::named($node->label), $state, $this->documents),
                isset($state['locale']) => Intl::make(Classes::named($node->label), $state),
                isset($state['of']) => self::reflection(Classes::named($node->label), $state),
                default => null,
            };
        } catch (\IntlException | \DOMException | \ReflectionException | \ValueError) {
            return null;
        }
    }

    /**
     * @param array<string, mixed> $state
     * @return resource|null
     */
    private static function stream(array $state): mixed
    {
        if (!in_array($state['stream'], ['php://memory', 'php://temp'], true)) {
            return $state['stream'] === 'php://output' ? fopen('php://output', 'w') : null;
        }
        $stream = fopen($state['stream'], isset($state['appends']) ? 'a+' : 'w+');
        fwrite($stream, $state['contents']);
        fseek($stream, $state['offset']);
        isset($state['ended']) && fread($stream, 1);
        return $stream;
    }

    /**
     * @param class-string $class
     * @param array<string, mixed> $state
     */
    private static function reflection(string $class, array $state): ?object
    {
        $base = new \ReflectionClass($class);
        while ($base && $base->isUserDefined()) {
            $base = $base->getParentClass();
        }
        if (!$base || !$base->implementsInterface(\Reflector::class)) {
            return null;
        }
        $reflection = Engine\blank($class);
        $base->getConstructor()->invoke($reflection, $state['of'], ...(array) ($state['member'] ?? []));
        return $reflection;
    }

    /** @param array<string, mixed> $state */
    private static function hash(array $state): ?\HashContext
    {
        $hash = isset($state['workings'][2])
            ? hash_init($state['algorithm'], HASH_HMAC, 'to be replaced')
            : hash_init($state['algorithm']);
        if (!isset($state['digest'])) {
            hash_final($hash);
            return $hash;
        }
        return Engine\set_inside($hash, $state) ? $hash : null;
    }
}
