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
