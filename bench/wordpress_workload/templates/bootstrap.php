<?php

// Loads the site in a command-line process. Needs the database.
$_SERVER += [
    'HTTP_HOST' => '@HOST@:@PORT@',
    'SERVER_NAME' => '@HOST@',
    'SERVER_PORT' => '@PORT@',
    'SERVER_PROTOCOL' => 'HTTP/1.1',
    'REQUEST_METHOD' => 'GET',
    'REQUEST_URI' => '/',
    'REMOTE_ADDR' => '@HOST@',
];
require_once '@ROOT@/docroot/wp-load.php';
