<?php

declare(strict_types=1);

// The bootstrap of Infection's own process, which looks at each class that it mutates through reflection.

require_once __DIR__ . '/autoload.php';

(static function (): void {
    $plan = json_decode(file_get_contents(__DIR__ . '/boot.json'), true, flags: JSON_THROW_ON_ERROR);
    $root = realpath(dirname(__DIR__) . '/' . $plan['root']);
    Asis\Runtime\ProjectRoot::$seen = Asis\Runtime\ProjectRoot::$today = $root;
    $skipped = [dirname(__DIR__), "$root/" . ($plan['vendor'] ?? 'vendor'), "$root/node_modules"];
    spl_autoload_register(new Asis\Source\Declarations($root, $skipped));
})();
