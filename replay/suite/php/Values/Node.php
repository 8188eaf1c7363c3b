<?php

declare(strict_types=1);

namespace Asis\Values;

/** Describes a value that has an identity: an object, a closure, a reference or something opaque. */
final class Node
{
    public const OBJECT = '@object';
    public const CLOSURE = '@closure';
    public const REFERENCE = '@reference';
    public const OPAQUE = '@opaque';

    /** @var list<string> Other labels that fit a live value equally well. */
    public array $aliases = [];

    /** @var list<int|string> A live object's dynamic properties, whose order is behaviour. */
    public array $dynamic = [];

    /**
     * @param string $label The class, or where a closure is declared.
     * @param array<string, mixed> $state Terms for what a built-in keeps outside properties.
     * @param array<mixed> $properties Terms for an object's properties or a closure's variables.
     */
    public function __construct(
        public readonly string $kind,
        public readonly string $label,
        public readonly array $state = [],
        public readonly array $properties = [],
    ) {
    }

    /** Whether assigning to properties can make this of the other. */
    public function isAssignableTo(self $before): bool
    {
        return $this->state === $before->state && array_diff_key($before->properties, $this->properties) === [];
    }

    /** A step of a story gives an object that it had before only what the caller has assigned since. */
    public function assignedTo(?self $before): self
    {
        if ($before === null || $this->kind === self::REFERENCE) {
            return $this;
        }
        $properties = array_replace($before->properties, $this->properties);
        return new self($before->kind, $before->label, $before->state, $properties);
    }

    /** Whether the terms are the very same. Nodes that are not may still compare as equal. */
    public function isSameAs(self $other): bool
    {
        return $this->properties === $other->properties && $this->state === $other->state
            && $this->label === $other->label && $this->kind === $other->kind;
    }
}
