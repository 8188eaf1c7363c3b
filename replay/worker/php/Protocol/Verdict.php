<?php

declare(strict_types=1);

namespace Asis\Worker\Protocol;

/** What the worker says of one observation. `src/verdict.rs` tells what each part means. */
final class Verdict implements \JsonSerializable
{
    /**
     * @param array<string, mixed>|null $outcome
     * @param array<string, mixed>|null $usage
     * @param array<string, mixed>|null $amendment
     * @param array<string, mixed>|null $divergence
     * @param list<int>|null $failedSteps
     */
    public function __construct(
        public readonly ?Failure $failure = null,
        public ?string $coverage = null,
        public readonly ?array $outcome = null,
        public readonly ?array $usage = null,
        public readonly ?string $survey = null,
        public readonly ?array $amendment = null,
        public readonly ?array $divergence = null,
        public readonly ?array $failedSteps = null,
        public readonly ?bool $isTidy = null,
    ) {
    }

    /** In a fork: hands it to the parent. */
    public function report(): void
    {
        Fork::report(Json::of($this));
    }

    public function jsonSerialize(): object
    {
        return (object) array_filter(get_object_vars($this), static fn (mixed $part): bool => $part !== null);
    }
}
