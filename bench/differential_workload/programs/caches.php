<?php

function use_apcu(): array
{
    apcu_store('stock', ['tea' => 3]);
    apcu_add('visits', 4);
    apcu_inc('visits', 2);
    $rate = apcu_entry('rate', fn (string $key): int => strlen($key) * 5);
    return [apcu_fetch('stock', $found), $found, apcu_fetch('visits'), apcu_exists('none'), $rate];
}
