<?php

declare(strict_types=1);

namespace Asis\Values;

/** The contents of SPL's containers. No method that a subclass overrides is called to read them. */
final class Containers
{
    private const BASES = [
        \ArrayObject::class,
        \ArrayIterator::class,
        \SplDoublyLinkedList::class,
        \SplFixedArray::class,
        \SplObjectStorage::class,
        \SplHeap::class,
        \SplPriorityQueue::class,
        \WeakReference::class,
    ];

    public static function base(object $object): ?string
    {
        foreach (self::BASES as $base) {
            if ($object instanceof $base) {
                return $base;
            }
        }
        return null;
    }

    private static function call(object $object, string $method, mixed ...$arguments): mixed
    {
        return (new \ReflectionMethod(self::base($object), $method))->invoke($object, ...$arguments);
    }

    /**
     * The properties of an ArrayObject or ArrayIterator, which otherwise show their entries.
     *
     * @return array<mixed>
     */
    public static function members(object $object): array
    {
        return self::call($object, '__serialize')[2];
    }

    /** @return array<string, mixed> */
    public static function read(object $object): array
    {
        $get = static fn (string $method): mixed => self::call($object, $method);
        return match ($base = self::base($object)) {
            \ArrayObject::class => [
                'items' => $get('__serialize')[1],
                'flags' => $get('getFlags'),
                'iterator' => $get('getIteratorClass'),
            ],
            \ArrayIterator::class => [
                'items' => $get('__serialize')[1],
                'flags' => $get('getFlags'),
                'key' => $get('key'),
            ],
            \SplDoublyLinkedList::class => ['items' => $get('__serialize')[1], 'flags' => $get('getIteratorMode')],
            \SplFixedArray::class => ['items' => $get('toArray')],
            \SplObjectStorage::class => ['items' => array_chunk($get('__serialize')[0], 2)],
            \SplHeap::class => ['items' => $get('__debugInfo')["\0$base\0heap"]],
            \SplPriorityQueue::class => [
                'items' => array_map(array_values(...), $get('__debugInfo')["\0$base\0heap"]),
                'flags' => $get('getExtractFlags'),
            ],
            default => ['target' => $get('get')],
        };
    }

    /**
     * A heap keeps its layout when its entries are inserted in the order in which it holds them.
     *
     * @param array<string, mixed> $state
     */
    public static function fill(object $object, array $state): void
    {
        $base = self::base($object);
        if ($base === \ArrayObject::class || $base === \ArrayIterator::class) {
            $iterator = isset($state['iterator']) ? [$state['iterator']] : [];
            self::call($object, '__construct', $state['items'], $state['flags'], ...$iterator);
            $stops = [$state['key'] ?? null, null];
            while ($base === \ArrayIterator::class && !in_array(self::call($object, 'key'), $stops, true)) {
                self::call($object, 'next');
            }
            return;
        }
        if ($base === \SplFixedArray::class) {
            self::call($object, '__construct', count($state['items']));
        }
        foreach ($state['items'] as $index => $item) {
            match ($base) {
                \SplDoublyLinkedList::class => self::call($object, 'push', $item),
                \SplFixedArray::class => self::call($object, 'offsetSet', $index, $item),
                \SplObjectStorage::class => self::call($object, 'offsetSet', ...$item),
                \SplHeap::class => self::call($object, 'insert', $item),
                default => self::call($object, 'insert', ...$item),
            };
        }
        if (isset($state['flags'])) {
            $setter = $base === \SplPriorityQueue::class ? 'setExtractFlags' : 'setIteratorMode';
            self::call($object, $setter, $state['flags']);
        }
    }
}
