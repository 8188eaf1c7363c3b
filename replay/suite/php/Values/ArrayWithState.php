<?php

declare(strict_types=1);

namespace Asis\Values;

/** The term for an array whose next free index or internal pointer is not the usual one. */
final class ArrayWithState
{
    /** @param array<mixed> $entries */
    public function __construct(
        public readonly array $entries,
        public readonly ?int $nextIndex,
        public readonly int $position,
    ) {
    }
}
