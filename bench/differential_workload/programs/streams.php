<?php

function use_positions(): string
{
    $file = fopen('stock.csv', 'r+');
    fseek($file, 4);
    fwrite($file, '9');
    fgets($file);
    fwrite($file, 'R');
    fseek($file, -4, SEEK_END);
    $tail = fread($file, 3);
    ftruncate($file, 25);
    fclose($file);
    return $tail;
}

function use_copies(): int
{
    $memory = fopen('php://temp', 'r+');
    fputcsv($memory, ['green tea', 3], ';', '"', '');
    fseek($memory, 1);
    $file = fopen('copy.txt', 'w');
    stream_filter_append($file, 'string.toupper');
    $copied = stream_copy_to_stream($memory, $file, 9);
    fclose($file);
    rewind($memory);
    file_put_contents('whole.txt', $memory);
    return $copied;
}
