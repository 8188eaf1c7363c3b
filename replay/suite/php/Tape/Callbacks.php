<?php

declare(strict_types=1);

namespace Asis\Tape;

use Asis\Runtime\Builtin;

/**
 * Puts a tape in the order in which replay meets it. A built-in is recorded as it ends, after the
 * callbacks that it made, and is matched as it starts.
 */
final class Callbacks
{
    /** The effects with which a callback ends. */
    public const RETURN = 'return';
    public const THROW = 'throw';
    private const EXIT = 'exit';

    /** @var list<array<string, mixed>> */
    private array $exchanges = [];

    private int $count = 0;
    private bool $isOpen = false;

    /** @param ?string $builtin Null in a tape of format 2, which has only curl's callbacks, and not their ends. */
    private function __construct(private readonly ?string $builtin)
    {
    }

    /**
     * @param list<array<string, mixed>> $tape
     * @return list<array<string, mixed>> With the number of `callbacks` in each exchange that made any.
     */
    public static function inReplayOrder(array $tape): array
    {
        $outer = [];
        $top = new self(null);
        foreach ($tape as $json) {
            $name = $json['effect'] ?? $json['read'] ?? $json['fetch'] ?? null;
            $isWaiting = $outer !== [] && !$top->isOpen;
            if (isset($json['callback'])) {
                $hidden = $json['state']['hidden'] ?? [];
                if (!$isWaiting || $top->builtin !== ($hidden['within'] ?? null)) {
                    [$outer[], $top] = [$top, new self($hidden['within'] ?? null)];
                }
                $top->count++;
                $top->isOpen = isset($hidden['within']) && !isset($hidden['through']);
            } elseif ($top->isOpen && in_array($name, [self::RETURN, self::THROW, self::EXIT], true)) {
                $top->isOpen = false;
            } elseif ($isWaiting && is_string($name) && $top->awaits($name)) {
                [$inner, $top] = [$top, array_pop($outer)];
                array_push($top->exchanges, $json + ['callbacks' => $inner->count], ...$inner->exchanges);
                continue;
            }
            if ($name !== self::EXIT) {
                $top->exchanges[] = $json;
            }
        }
        return array_merge(...array_map(static fn (self $it): array => $it->exchanges, [...$outer, $top]));
    }

    private function awaits(string $name): bool
    {
        return $this->builtin === null ? Builtin::has($name, 'calls-back') : $this->builtin === $name;
    }
}
