<?php

define('SHOP_ROOT', __DIR__);

date_default_timezone_set('Europe/Stockholm');

// Through $GLOBALS, because this file is also included from inside functions.
$GLOBALS['config'] = array(
    'shop_name' => 'Example Outfitters',
    'support_email' => 'support@example.com',
    'database' => 'var/shop.sqlite',
    'log' => 'var/shop.log',
    'payment_days' => 30,
);
$GLOBALS['db'] = null;
$GLOBALS['current_customer'] = null;

require_once SHOP_ROOT . '/src/Checkout.php';
require_once SHOP_ROOT . '/src/Pages.php';
