<?php

declare(strict_types=1);

// Replays one whole request, given by its folder and id, for a test that has no process of its own.

require_once __DIR__ . '/autoload.php';

(static function (string $script, string $folder, string $id, string $knownSize = '-1'): void {
    Asis\Boot::suite(loadsProject: false);
    Asis\ExitGuard::$activity = "the request $id";
    $failure = Asis\Observed::failure($folder, $id, (int) $knownSize);
    Asis\ExitGuard::$activity = null;
    echo $failure ?? Asis\Observed::HOLDS;
})(...$argv);
