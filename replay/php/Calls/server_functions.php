<?php

declare(strict_types=1);

// The functions that a server's PHP has and the command line's lacks. The tape answers them.

/** @return array<string, string> */
function getallheaders(): array
{
    return Asis\Engine\ask('getallheaders', null, []);
}

/** @return array<string, string> */
function apache_request_headers(): array
{
    return Asis\Engine\ask('apache_request_headers', null, []);
}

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
