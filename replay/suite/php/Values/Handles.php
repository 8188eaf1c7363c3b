<?php

declare(strict_types=1);

namespace Asis\Values;

use Asis\Engine;
use Asis\Source\Classes;

/** The fakes of connections, statements, streams and collaborators, by their numbers on the tape. */
final class Handles
{
    /** @var array<int, mixed> The latest for each number, since PHP uses numbers again. */
    public array $values = [];

    /** @var array<int, true> The numbers that the answer in the making means anew. */
    public array $renewed = [];

    /** @var \WeakMap<object, int> */
    private \WeakMap $objects;

    /** @var array<int, int> */
    private array $resources = [];

    /**
     * @param array<string, list<string>> $doubles
     * @param array<string, list<string>> $generated
     */
    public function __construct(private readonly array $doubles, private readonly array $generated = [])
    {
        $this->objects = new \WeakMap();
    }

    public function bind(int $number, mixed $value): void
    {
        $this->values[$number] = $value;
        is_object($value) ? $this->objects[$value] = $number : $this->resources[get_resource_id($value)] = $number;
    }

    /** From here on, no call on it matches the tape. */
    public function forget(mixed $value): void
    {
        if (is_object($value)) {
            unset($this->objects[$value]);
        } else {
            unset($this->resources[get_resource_id($value)]);
        }
    }

    public function numberOf(mixed $value): ?int
    {
        return is_object($value) ? $this->objects[$value] ?? null : $this->resources[get_resource_id($value)] ?? null;
    }

    /** Gives null for what the tape cannot answer for. */
    public function fake(Node $node): mixed
    {
        $number = $node->state['handle'] ?? null;
        $known = $number === null || isset($this->renewed[$number]) ? null : $this->values[$number] ?? null;
        if ($known !== null && (!is_object($known) || (Doubles::original($known) ?? $node->label) === $node->label)) {
            return $known;
        }
        $value = match (true) {
            $node->label === 'resource' => Engine\stream(),
            isset($this->generated[$node->label])
                => Doubles::ofGenerated($node->label, $this->generated[$node->label]),
            isset($this->doubles[$node->label]) => Doubles::make($node->label, $this->doubles[$node->label]),
            in_array($node->label, [\Closure::class, \Generator::class], true) => null,
            default => Engine\blank(Classes::named($node->label)),
        };
        if ($number !== null && $value !== null) {
            $this->bind($number, $value);
        }
        return $value;
    }
}
