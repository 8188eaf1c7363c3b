<?php

declare(strict_types=1);

namespace Asis\Failures;

/** The kinds of reason why a call cannot be made. */
enum FailureKind: string
{
    /** Today's code lacks something that the observation names, so `asis review --prune` may delete it. */
    case Missing = 'missing';

    /** All may be there, but it cannot be loaded or rebuilt. */
    case Unusable = 'unusable';
}
