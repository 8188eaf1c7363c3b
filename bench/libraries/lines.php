<?php

// Prepended to a script, writes the lines that it reaches, by pcov, to the file named in LINES_FILE.

declare(strict_types=1);

// The fence lets asis's own namespace write, and takes a copy whose name has no extension for a command.
namespace Asis\Bench;

\pcov\start();
register_shutdown_function(static function (): void {
    \pcov\stop();
    $reached = array_map(static fn (array $lines): array => array_keys($lines, 1, true), \pcov\collect());
    file_put_contents(getenv('LINES_FILE'), json_encode($reached));
});
