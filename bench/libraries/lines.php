<?php

// Prepended to a script, writes the lines that it reaches, by pcov, to the file named in LINES_FILE.

declare(strict_types=1);

pcov\start();
register_shutdown_function(static function (): void {
    pcov\stop();
    $reached = array_map(static fn (array $lines): array => array_keys($lines, 1, true), pcov\collect());
    file_put_contents(getenv('LINES_FILE'), json_encode($reached));
});
