<?php

class Receipt
{
    public function __construct(private string $file)
    {
    }

    public function __destruct()
    {
        file_put_contents($this->file, 'closed', FILE_APPEND);
    }
}

function use_destructor(): int
{
    $receipt = new Receipt('receipt.txt');
    file_put_contents('receipt.txt', 'open ');
    unset($receipt);
    return filesize('receipt.txt');
}

function use_errors(): array
{
    error_clear_last();
    @trigger_error('low stock', E_USER_NOTICE);
    $copy = unserialize(serialize(['tea' => 3]), ['allowed_classes' => false]);
    return [error_get_last()['message'], $copy, call_user_func_array('max', [2, 7]), function_exists('use_errors')];
}
