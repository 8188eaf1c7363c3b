<?php

declare(strict_types=1);

namespace Asis;

/** Makes the run red if the code ends PHP in the middle of a test, whatever status it exits with. */
final class ExitGuard
{
    /** What is running, for the message; null while PHP may end. */
    public static ?string $activity = null;

    /** Must come before the project's code, so that this runs before its shutdown functions. */
    public static function install(): void
    {
        register_shutdown_function(static function (): void {
            Fence::seal();
            if (self::$activity === null) {
                return;
            }
            while (ob_get_level() > 0 && @ob_end_clean()) {
                continue;
            }
            $error = error_get_last();
            $isFatal = ($error['type'] ?? 0) & (E_ERROR | E_COMPILE_ERROR | E_PARSE | E_USER_ERROR);
            $how = $isFatal ? "a fatal error ({$error['message']})" : 'exit or die';
            echo "\n\nCurrent behaviour changed: PHP was ended by $how in ", self::$activity, ".\n";
            exit(2);
        });
    }
}
