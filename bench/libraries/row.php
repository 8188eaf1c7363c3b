<?php

// Prints one library's row of the table, from the files that `run` left in the current folder.

declare(strict_types=1);

[, $library, $started, $generated, $tested] = $argv;
$report = json_decode(file_get_contents('generate.json'), true);
$suite = json_decode(file_get_contents('suite.json'), true);

$reached = $covered = 0;
foreach (json_decode(file_get_contents('traffic.json'), true) as $file => $lines) {
    $reached += count($lines);
    $covered += count(array_intersect($lines, $suite[$file] ?? []));
}

$untested = array_filter($report['functions'], static fn (array $function): bool => $function['tests'] === 0);
$reasons = array_count_values(array_map(static fn (array $it): string => $it['skipped'][0]['reason'], $untested));
arsort($reasons);

printf(
    "| %s | %d of %d | %d | %.1f%% (%d of %d) | %.0f s | %.1f MB | %.1f s | %s |\n",
    $library,
    count($report['functions']) - count($untested),
    count($report['functions']) - ($reasons['not-public'] ?? 0),
    $report['tests'],
    100 * $covered / $reached,
    $covered,
    $reached,
    $generated - $started,
    $report['fixture_bytes'] / 1e6,
    $tested - $generated,
    implode(', ', array_map(static fn (string $name, int $n): string => "$name $n", array_keys($reasons), $reasons)),
);
exit($covered >= 0.985 * $reached ? 0 : 1);
