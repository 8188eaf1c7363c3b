<?php

// Calls each of the program's functions whose name starts with `use_`, and prints what it returns.

declare(strict_types=1);

require __DIR__ . '/src/program.php';

chdir(__DIR__ . '/work');
foreach (preg_grep('/^use_/', get_defined_functions()['user']) as $function) {
    echo var_export($function($argv[1]), true), "\n";
}
