<?php

declare(strict_types=1);

namespace Asis\Tape;

use Asis\Runtime\Builtin;

/** The files that a tape shows to be the world's. Only the tape can answer for them, wherever they lie. */
final class WorldFiles
{
    /** @var array<string, true> As the code spelled them. */
    private array $paths = [];

    public function learn(Exchange $exchange): void
    {
        $call = $exchange->call;
        $paths = array_intersect_key($call->input, ['filename' => 1, 'from' => 1, 'to' => 1]);
        $paths = array_filter($paths, is_string(...));
        // These are on the tape for a file of the project's too.
        $isOfAnyFile = static fn (): bool => $exchange->made !== []
            || Builtin::has($call->function, 'tells-age') || Builtin::has($call->function, 'tells-access');
        if ($paths !== [] && ($exchange->kind === Exchange::EFFECT || !$isOfAnyFile())) {
            $this->paths += array_fill_keys($paths, true);
        }
    }

    /** @param list<mixed> $arguments */
    public function areAmong(array $arguments): bool
    {
        return is_string($arguments[0] ?? null) && isset($this->paths[$arguments[0]]);
    }
}
