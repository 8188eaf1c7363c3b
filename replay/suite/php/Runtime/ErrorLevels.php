<?php

declare(strict_types=1);

namespace Asis\Runtime;

/** The levels of error after which PHP goes on, under the names that fixtures give them. */
final class ErrorLevels
{
    public const NAMES = [
        E_WARNING => 'E_WARNING',
        E_NOTICE => 'E_NOTICE',
        E_DEPRECATED => 'E_DEPRECATED',
        E_USER_WARNING => 'E_USER_WARNING',
        E_USER_NOTICE => 'E_USER_NOTICE',
        E_USER_DEPRECATED => 'E_USER_DEPRECATED',
    ];
}
