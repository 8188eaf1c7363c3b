<?php

function use_log(): bool
{
    error_log("sold 2 tea\n", 3, 'sales.log');
    error_log(sprintf('%s left: %d', 'rice', 10 - 4), 3, 'sales.log');
    return error_log('stock is low');
}
