<?php

declare(strict_types=1);

// Stands in for Composer's autoloader: Debian's packages lie on the include path.

require_once 'Symfony/Component/DependencyInjection/autoload.php';
require_once 'Symfony/Component/HttpFoundation/autoload.php';

spl_autoload_register(static function (string $class): void {
    if (str_starts_with($class, 'App\\')) {
        require __DIR__ . '/src/' . substr($class, strlen('App\\')) . '.php';
    }
});
