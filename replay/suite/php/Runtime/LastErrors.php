<?php

declare(strict_types=1);

namespace Asis\Runtime;

/** What built-ins remember from one call to the next, and so from one test to the next. */
final class LastErrors
{
    public static function clear(): void
    {
        error_clear_last();
        json_encode(null);
        preg_match('//', '');
        strtok('', '');
        // Only a date that is parsed without a complaint clears date_get_last_errors().
        date_get_last_errors() && date_create('2000-01-01 00:00:00 UTC');
        extension_loaded('libxml') && libxml_clear_errors();
        extension_loaded('intl') && intl_get_error_code() !== 0 && normalizer_normalize('');
        while (extension_loaded('openssl') && openssl_error_string() !== false) {
            continue;
        }
    }
}
