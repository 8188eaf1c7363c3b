<?php

declare(strict_types=1);

return [
    'add' => 'Add to basket',
    'added' => ':name is in your basket.',
    'basket' => 'Basket',
    'buy' => 'Buy now',
    'empty' => 'Your basket is empty.',
    'lines' => '{1} one article|[2,*] :count articles',
    'log_in' => 'Log in',
    'log_out' => 'Log out',
    'more' => 'More',
    'nothing_found' => 'We have nothing of that name.',
    'orders' => 'Your orders',
    'postage' => 'Postage',
    'remove' => 'Remove',
    'restocked' => '{0} Nothing is running out.|{1} Ordered one box.|[2,*] Ordered :count boxes.',
    'return' => 'Send it back',
    'returned' => 'We will refund you once the parcel is here.',
    'scarce' => '{0} Sold out|[1,*] Only :count left',
    'too_few' => 'We have only :stock of those.',
    'total' => 'Total',
    'wrong_login' => 'The address or the password is wrong.',
];
