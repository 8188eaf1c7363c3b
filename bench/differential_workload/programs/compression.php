<?php

function use_gzip(): array
{
    $file = gzopen('notes.gz', 'wb6');
    gzwrite($file, str_repeat('tea and rice ', 4), 40);
    gzclose($file);
    return [gzfile('notes.gz'), bin2hex(gzcompress('oil oil oil', 1))];
}

function use_zip(): int
{
    $zip = new ZipArchive();
    $zip->open('export.zip', ZipArchive::CREATE);
    $zip->addFromString('readme.txt', 'Stock of the day');
    $zip->addFile('stock.csv', 'data/stock.csv');
    $zip->setCompressionName('readme.txt', ZipArchive::CM_STORE);
    $zip->setArchiveComment('nightly');
    $count = count($zip);
    $zip->close();
    return $count;
}
