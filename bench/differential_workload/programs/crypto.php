<?php

function use_digests(): array
{
    $context = hash_init('sha256');
    hash_update($context, 'order 17');
    return [hash_final($context), hash_hmac('sha1', 'order 17', 'shop'), hash_file('md5', 'stock.csv'), crc32('tea')];
}

function use_cipher(): array
{
    $stored = password_hash('open sesame', PASSWORD_BCRYPT, ['cost' => 4]);
    $sealed = openssl_encrypt('two boxes', 'aes-128-ctr', str_repeat('k', 16), OPENSSL_RAW_DATA, str_repeat('v', 16));
    return [substr($stored, 0, 7), password_verify('open sesame', $stored), bin2hex($sealed)];
}
