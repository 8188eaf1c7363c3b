<?php

declare(strict_types=1);

namespace Asis;

use Asis\Runtime\Fence;

/**
 * Makes the run red if the code ends PHP in the middle of a test, whatever status it exits with,
 * or if it made an outside call for which no test answers.
 */
final class ExitGuard
{
    /** What is running, for the message; null while PHP may end. */
    public static ?string $activity = null;

    /** An outside call that was stopped between the tests of current behaviour, which the code may have caught. */
    public static ?string $stray = null;

    /** Must come before the project's code, so that this runs before its shutdown functions. */
    public static function install(): void
    {
        register_shutdown_function(static function (): void {
            Fence::atShutdown();
            $stray = self::$stray ?? Fence::stopped();
            if (self::$activity === null && $stray === null) {
                return;
            }
            while (ob_get_level() > 0 && @ob_end_clean()) {
                continue;
            }
            if (self::$activity === null) {
                echo "\nasis stopped an outside call: $stray\n";
                exit(2);
            }
            $error = error_get_last();
            $isFatal = ($error['type'] ?? 0) & (E_ERROR | E_COMPILE_ERROR | E_PARSE | E_USER_ERROR);
            $how = $isFatal ? "a fatal error ({$error['message']})" : 'exit or die';
            echo "\n\nCurrent behaviour changed: PHP was ended by $how in ", self::$activity, ".\n";
            exit(2);
        });
    }
}
