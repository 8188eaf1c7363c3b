<?php

declare(strict_types=1);

namespace Asis\Worker\Misfits;

use Asis\Values\ArrayWithState;
use Asis\Values\Node;
use Asis\Values\Tag;

/** Tells whether a declared type takes what a term describes. What cannot be told is taken to fit. */
final class Types
{
    private const SCALARS = ['int', 'float', 'string', 'bool'];

    /** @param array<int, Node> $nodes */
    public function __construct(private readonly array $nodes)
    {
    }

    /** A built-in type's name, or a class. */
    public function of(mixed $term): string
    {
        $term = $this->unwrapped($term);
        $node = $this->nodes[Tag::target($term) ?? ''] ?? null;
        return match (true) {
            $term instanceof ArrayWithState => 'array',
            !$term instanceof Tag => get_debug_type($term),
            $term->kind === Tag::FLOAT => 'float',
            $term->kind === Tag::ENUM => strstr((string) $term->name, '::', true),
            $node?->kind === Node::CLOSURE => \Closure::class,
            default => $node->label ?? 'mixed',
        };
    }

    public function takes(?\ReflectionType $type, mixed $term, bool $coerces): bool
    {
        $term = $this->unwrapped($term);
        if ($type === null || $term === null) {
            return $type?->allowsNull() ?? true;
        }
        if ($type instanceof \ReflectionNamedType) {
            return $this->isOf($type->getName(), $term, $coerces);
        }
        $takes = array_map(fn (\ReflectionType $it): bool => $this->takes($it, $term, $coerces), $type->getTypes());
        return $type instanceof \ReflectionUnionType ? in_array(true, $takes, true) : !in_array(false, $takes, true);
    }

    private function unwrapped(mixed $term): mixed
    {
        $node = $this->nodes[Tag::target($term) ?? ''] ?? null;
        return $node?->kind === Node::REFERENCE ? $node->state['value'] : $term;
    }

    private function isOf(string $wanted, mixed $term, bool $coerces): bool
    {
        $given = $this->of($term);
        $isScalar = in_array($given, self::SCALARS, true);
        $isObject = !$isScalar && !in_array($given, ['array', 'resource'], true);
        if ($isObject && !class_exists($given, false)) {
            return true;
        }
        return match ($wanted) {
            'mixed', $given => true,
            'true', 'false' => $term === ($wanted === 'true'),
            'bool' => $coerces && $isScalar,
            'int', 'float' => $given === 'int' || ($coerces && $isScalar && (!is_string($term) || is_numeric($term))),
            'string' => $coerces && ($isScalar || ($isObject && is_a($given, \Stringable::class, true))),
            'iterable' => $given === 'array' || ($isObject && is_a($given, \Traversable::class, true)),
            'callable' => $given === 'array' || $given === 'string' || $isObject,
            'object', 'self', 'parent' => $isObject,
            default => $isObject && is_a($given, $wanted, true),
        };
    }
}
