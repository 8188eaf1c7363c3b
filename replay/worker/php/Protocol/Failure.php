<?php

declare(strict_types=1);

namespace Asis\Worker\Protocol;

use Asis\Calls\Replay;
use Asis\Failures\Display;
use Asis\Failures\FailureKind;
use Asis\Runtime\ProjectRoot;

/** Why an observation does not hold. Code goes by the kind, and the rest is for people. */
final class Failure
{
    /**
     * @param list<array{path: string, before: string, after: string}> $differences
     * @param bool $lacksFile Whether loading failed since one of the files that it names is gone.
     * @param bool $stumbles Whether the engine raises an error or a warning that it did not.
     */
    public function __construct(
        public readonly FailureKind $kind,
        public readonly string $message,
        public readonly array $differences = [],
        public readonly bool $lacksFile = false,
        public readonly bool $stumbles = false,
    ) {
    }

    /** What keeps a replay from being a test, whatever its outcome. */
    public static function obstacle(Replay $replay): ?self
    {
        $departure = implode(', ', array_map(Display::forTerminal(...), $replay->departure?->lines() ?? []));
        $setup = $replay->setupFailure;
        return match (true) {
            $replay->missedCallback !== null => new self(FailureKind::CallsBack, $replay->missedCallback),
            $replay->departure !== null && $setup === null => new self(FailureKind::LeftTape, $departure),
            $replay->stopped !== null => new self(FailureKind::OutsideCall, $replay->stopped),
            $setup !== null => new self($setup->kind, $setup->message),
            $replay->leaks !== [] => new self(FailureKind::NewState, $replay->leaks[0]),
            default => null,
        };
    }

    /** With paths from the project's root, and nothing that a terminal would act on. */
    public function forReport(): self
    {
        $clean = static fn (string $text): string => Display::forTerminal(ProjectRoot::relative($text));
        $differences = array_map(static fn (array $parts): array => array_map($clean, $parts), $this->differences);
        return new self($this->kind, $clean($this->message), $differences, $this->lacksFile, $this->stumbles);
    }
}
