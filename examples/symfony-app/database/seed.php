<?php

declare(strict_types=1);

// Creates the database from schema.sql, and gives its members their password.

$database = new PDO('sqlite:' . dirname(__DIR__) . '/var/library.sqlite');
$database->exec(file_get_contents(__DIR__ . '/schema.sql'));
$hash = password_hash(getenv('SEED_PASSWORD') ?: 'password', PASSWORD_BCRYPT, ['cost' => 10]);
$database->prepare('UPDATE member SET password = ?')->execute([$hash]);
