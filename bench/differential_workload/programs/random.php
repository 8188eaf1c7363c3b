<?php

function use_seeds(): array
{
    mt_srand(42);
    $deck = range(1, 6);
    shuffle($deck);
    return [$deck, mt_rand(1, 1000), strlen(random_bytes(8)), random_int(5, 5), strlen(uniqid('id', true))];
}

function use_engine(): array
{
    $dice = new Random\Randomizer(new Random\Engine\Mt19937(7));
    return [$dice->getInt(1, 1000), $dice->shuffleBytes('abcdef')];
}
