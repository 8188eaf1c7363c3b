<?php

declare(strict_types=1);

// What FPM has and other servers lack.

function fastcgi_finish_request(): bool
{
    $isFinished = Asis\Engine\ask('fastcgi_finish_request', null, []);
    while (ob_get_level() > 0 && @ob_end_flush()) {
        continue;
    }
    // The client gets nothing that is printed from here on.
    ob_start(static fn (): string => '', 1, 0);
    return $isFinished;
}
