<?php

declare(strict_types=1);

namespace Asis\Failures;

/** The ways in which an observation can fail. */
enum FailureKind: string
{
    /** Today's code lacks something that the observation names, so `asis review --prune` may delete it. */
    case Missing = 'missing';

    /** All may be there, but it cannot be loaded or rebuilt. */
    case Unusable = 'unusable';

    // Only asis's own worker tells these apart.
    case Changed = 'changed';
    case Misfit = 'misfit';
    case DroppedEffect = 'dropped-effect';
    case OutsideCall = 'outside-call';
    case LeftTape = 'left-tape';
    case CallsBack = 'calls-back';
    case OpaqueResult = 'opaque-result';
    case NewState = 'new-state';
    case Order = 'order';
    case Crash = 'crash';
    case Timeout = 'timeout';
    case Load = 'load';
}
