<?php

declare(strict_types=1);

namespace Asis\Failures;

/** Why a call cannot be made. Unlike an exception it has no trace, which would keep the call's values alive. */
final class SetupFailure
{
    public function __construct(public readonly FailureKind $kind, public readonly string $message)
    {
    }

    public static function unusable(string $message): self
    {
        return new self(FailureKind::Unusable, $message);
    }
}
