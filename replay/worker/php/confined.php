<?php

declare(strict_types=1);

// Runs ahead of PHPUnit or Pest when `asis author` tries a reply: puts in the mutant, and names the reply.

namespace Asis;

(static function (): void {
    $job = json_decode(getenv('ASIS_TRIAL'), true, flags: JSON_THROW_ON_ERROR);
    putenv('ASIS_TRIAL');
    unset($_SERVER['ASIS_TRIAL'], $_ENV['ASIS_TRIAL']);
    if (isset($job['mutant'])) {
        ['path' => $path, 'source' => $source, 'cpuMs' => $cpuMs] = $job['mutant'];
        require_once $job['autoload'];
        Engine\expect_mutants();
        Engine\substitute($path, Source\Outline::$mutated[$path] = file_get_contents($source));
        Engine\allow($cpuMs);
    }
    Engine\distrust($job['reply']);
})();
