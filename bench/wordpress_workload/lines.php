<?php

// Prepended to each PHP process or request, appends the lines that it reaches, by pcov, to a file
// in the folder that the setting lines.folder names.

declare(strict_types=1);

// The fence lets asis's own namespace write, and takes a copy whose name has no extension for a command.
namespace Asis\Bench;

\pcov\start();
register_shutdown_function(static function (): void {
    $write = static function (): void {
        \pcov\stop();
        ini_set('memory_limit', '-1');
        $reached = array_map(static fn (array $lines): array => array_keys($lines, 1, true), \pcov\collect());
        $file = get_cfg_var('lines.folder') . '/' . getmypid() . '.jsonl';
        file_put_contents($file, json_encode((object) array_filter($reached)) . "\n", FILE_APPEND);
    };
    // A request has shutdown functions still to run. A suite has none.
    PHP_SAPI === 'cli' ? $write() : register_shutdown_function($write);
});
