<?php

declare(strict_types=1);

namespace Asis\Values;

use Asis\Engine;
use Asis\Failures\SetupFailure;
use Asis\Failures\Unavailable;

/** The properties that a fixture leaves out of its objects, since the recorded call did not use them. */
final class Omissions
{
    /** Where a node's state lists them. */
    public const FIELD = 'omitted';

    /** @param array<int, Node> $nodes */
    public static function existIn(array $nodes): bool
    {
        foreach ($nodes as $node) {
            if (isset($node->state[self::FIELD])) {
                return true;
            }
        }
        return false;
    }

    /**
     * Has the extension watch them.
     *
     * @param array<int, Node> $nodes
     * @param array<int, mixed> $built
     */
    public static function begin(array $nodes, array $built): void
    {
        foreach ($built as $id => $object) {
            $names = $nodes[$id]->state[self::FIELD] ?? null;
            if ($names !== null && !Engine\omit($object, $names)) {
                throw Unavailable::unusable("{$nodes[$id]->label} is now of a built-in class. Record it again");
            }
        }
    }

    /** Code that has used one ran on a wrong value, so its outcome says nothing. */
    public static function end(): ?SetupFailure
    {
        $used = Engine\end_omissions();
        $advice = 'The fixture omits what the recorded call did not use, so record it again';
        return $used === null ? null : SetupFailure::unusable("it now uses $used. $advice");
    }
}
