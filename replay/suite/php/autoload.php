<?php

declare(strict_types=1);

// Loads the classes in the namespace Asis from this folder.
spl_autoload_register(static function (string $class): void {
    $file = __DIR__ . strtr(substr($class, strlen('Asis')), '\\', '/') . '.php';
    if (str_starts_with($class, 'Asis\\') && is_file($file)) {
        require $file;
    }
});
