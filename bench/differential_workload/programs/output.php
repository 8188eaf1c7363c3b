<?php

function use_buffers(): string
{
    echo 'Total: ';
    printf('%05d', 750);
    ob_start(fn (string $text): string => strtoupper($text) . '!');
    print_r(['tea' => 3]);
    ob_end_flush();
    ob_start();
    var_dump(true);
    $kept = ob_get_clean();
    file_put_contents('php://output', 'direct');
    fwrite(STDERR, 'aside');
    readfile('stock.csv');
    return $kept;
}
