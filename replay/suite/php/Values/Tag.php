<?php

declare(strict_types=1);

namespace Asis\Values;

/**
 * A term that is not a plain PHP value. A term describes a value without being it: it is a
 * scalar, an array of terms, an ArrayWithState or a Tag.
 *
 * Equal tags are one object, so equal terms are identical under ===.
 */
final class Tag
{
    /** NAN, INF, -INF or -0.0, which === cannot compare. */
    public const FLOAT = '@float';
    /** Class::Case. */
    public const ENUM = '@enum';
    /** The id of a Node. */
    public const SEE = '@see';
    /** A declared property after unset(). */
    public const UNSET = '@unset';

    /** @var array<string, array<int|string, self>> */
    private static array $known = [];

    private function __construct(public readonly string $kind, public readonly int|string $name)
    {
    }

    public static function of(string $kind, int|string $name = ''): self
    {
        return self::$known[$kind][$name] ??= new self($kind, $name);
    }

    public static function ofFloat(float $float): float|self
    {
        return match (true) {
            is_nan($float) => self::of(self::FLOAT, 'NAN'),
            is_infinite($float) => self::of(self::FLOAT, $float > 0 ? 'INF' : '-INF'),
            $float === 0.0 && fdiv(1, $float) < 0 => self::of(self::FLOAT, '-0.0'),
            default => $float,
        };
    }

    public function toFloat(): float
    {
        return ['NAN' => NAN, 'INF' => INF, '-INF' => -INF, '-0.0' => -0.0][$this->name];
    }

    /** The id that a term points at, if it points at a node. */
    public static function target(mixed $term): ?int
    {
        return $term instanceof self && $term->kind === self::SEE ? (int) $term->name : null;
    }
}
