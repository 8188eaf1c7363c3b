<?php

function use_whole_files(): array
{
    mkdir('out/daily', 0750, true);
    file_put_contents('out/daily/a.txt', "one\n");
    file_put_contents('out/daily/a.txt', ['two', "\n"], FILE_APPEND | LOCK_EX);
    copy('stock.csv', 'out/copy.csv');
    rename('out/copy.csv', 'out/stock.bak');
    chmod('out/stock.bak', 0640);
    symlink('stock.bak', 'out/latest');
    touch('out/gone');
    unlink('out/gone');
    return [file('out/daily/a.txt', FILE_IGNORE_NEW_LINES), glob('out/*', GLOB_MARK), filesize('stock.csv')];
}

function use_file_objects(): array
{
    $file = new SplFileObject('report.csv', 'w');
    $file->setCsvControl(';', '"', '');
    $file->fputcsv(['green tea', 3]);
    $file = new SplFileObject('stock.csv');
    $file->setFlags(SplFileObject::DROP_NEW_LINE);
    $file->seek(1);
    return [$file->current(), $file->key()];
}
