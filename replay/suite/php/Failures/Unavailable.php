<?php

declare(strict_types=1);

namespace Asis\Failures;

/** Something that an observation needs cannot be loaded or rebuilt. */
final class Unavailable extends \Exception
{
    public function __construct(public readonly SetupFailure $failure)
    {
        parent::__construct($failure->message);
    }

    public static function missing(string $message): self
    {
        return new self(new SetupFailure(FailureKind::Missing, $message));
    }

    public static function unusable(string $message): self
    {
        return new self(SetupFailure::unusable($message));
    }
}
