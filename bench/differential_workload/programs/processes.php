<?php

function use_commands(): array
{
    exec('head -n ' . 2 . ' ' . escapeshellarg('stock.csv'), $lines, $status);
    $pipe = popen('cat >piped.txt', 'w');
    fwrite($pipe, 'through a pipe');
    pclose($pipe);
    return [$lines, $status, shell_exec('wc -l stock.csv')];
}

function use_process(): string
{
    $streams = [['pipe', 'r'], ['pipe', 'w']];
    $process = proc_open('printenv LABEL; tee fed.txt', $streams, $pipes, null, ['LABEL' => 'first']);
    fwrite($pipes[0], 'tea');
    fclose($pipes[0]);
    $said = stream_get_contents($pipes[1]);
    proc_close($process);
    return $said;
}
