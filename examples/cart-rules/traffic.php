<?php

declare(strict_types=1);

require __DIR__ . '/src/Cart.php';
require __DIR__ . '/src/Coupon.php';

$orders = [
    [[], null],
    [[120, 80], null],
    [[120, 80], 'SAVE50'],
    [[100, 150], 'SAVE50'],
    [[199, 199], 'SAVE50'],
    [[300], 'WINTER'],
];
foreach ($orders as [$prices, $code]) {
    try {
        echo (new Shop\Cart($prices, $code))->total(), "\n";
    } catch (InvalidArgumentException $refusal) {
        echo $refusal->getMessage(), "\n";
    }
}
