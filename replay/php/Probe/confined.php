<?php

declare(strict_types=1);

// Runs ahead of PHPUnit or Pest when `asis author` tries a reply: puts in the mutant, and confines the run.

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
    // The reply may have caught the error with which the fence stopped it.
    register_shutdown_function(static function (): void {
        if (($stopped = Engine\stopped()) !== null) {
            // Pest would swallow the message.
            while (ob_get_level() > 0 && @ob_end_clean()) {
                continue;
            }
            echo "\nasis stopped an outside call: $stopped\n";
            exit(2);
        }
    });
    Engine\confine($job['reply']);
})();
