<?php

function use_numbers(): array
{
    $scale = bcscale(3);
    $share = bcdiv('10', '3');
    bcscale($scale);
    return [$share, round(2.5, 0, PHP_ROUND_HALF_EVEN), intdiv(17, 5), number_format(1234.567, 2, ',', ' ')];
}
