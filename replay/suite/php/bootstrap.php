<?php

declare(strict_types=1);

// Loads the support code and then the project. boot.json lists the project's files.

require_once __DIR__ . '/autoload.php';

Asis\Restart::underAsis();
Asis\Boot::suite();
