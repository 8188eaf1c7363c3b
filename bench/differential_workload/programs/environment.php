<?php

function use_variables(): array
{
    putenv('SHOP_MODE=' . getenv('SHOP_REGION') . '-test');
    file_put_contents('mode.txt', getenv('SHOP_MODE'));
    return [getenv('SHOP_NONE') === false, php_uname('s'), basename(getcwd()), getmypid() > 0];
}

function use_folder(): array
{
    mkdir('inner');
    $mask = umask(0077);
    touch('inner/private.txt');
    umask($mask);
    return scandir('inner');
}
