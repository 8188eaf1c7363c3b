<?php

declare(strict_types=1);

namespace Asis\Tape;

/** Gives objects the ids that they had, so that code which keys by id finds its rebuilt objects. */
final class ObjectIds
{
    /** Above any id that a recording is likely to hold. */
    private int $lastMadeUp = 1 << 30;

    /** @var \WeakMap<object, int> */
    private \WeakMap $ids;

    /** @var list<int> For the objects that the call makes, in the order in which it asks. */
    private array $unclaimed = [];

    private readonly bool $isIdle;

    /** @param array<int, ?object> $objects */
    public function __construct(array $objects)
    {
        $this->ids = new \WeakMap();
        $this->isIdle = $objects === [];
        foreach ($objects as $id => $object) {
            is_object($object) ? $this->ids[$object] = $id : $this->unclaimed[] = $id;
        }
    }

    public function answer(string $function, object $object): int|string|null
    {
        if ($this->isIdle) {
            return null;
        }
        $id = $this->ids[$object] ??= array_shift($this->unclaimed) ?? ++$this->lastMadeUp;
        return $function === 'spl_object_id' ? $id : sprintf('%016x%016x', $id, 0);
    }
}
