<?php

function use_clock(): array
{
    $start = time();
    $before = hrtime(true);
    usleep(2000);
    $ends = mktime(12, 30, 0, 1, 15, 2030);
    return [time() - $start < 60, hrtime(true) > $before, is_float(microtime(true)), strlen(date('Y-m')), $ends];
}

function use_deadline(): int
{
    $now = new DateTimeImmutable('today', new DateTimeZone('UTC'));
    return $now->diff($now->modify('+3 days'))->days;
}
