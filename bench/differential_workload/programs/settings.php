<?php

function use_precision(): string
{
    $before = ini_set('precision', '4');
    file_put_contents('ratio.txt', 2 / 3);
    $text = (string) (1 / 7);
    ini_set('precision', $before);
    return $text;
}

function use_log_file(): array
{
    $before = ini_set('arg_separator.output', ';');
    $query = http_build_query(['item' => 'tea', 'count' => 2]);
    ini_set('arg_separator.output', $before);
    return [$query, ini_get('default_charset')];
}
