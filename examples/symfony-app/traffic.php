<?php

declare(strict_types=1);

// Recreates the database, serves the application on a free loopback port and sends it a few requests.

const REQUESTS = [
    ['GET', '/loans?member=ada', []],
    ['GET', '/loans?member=nobody', []],
    ['POST', '/loans', ['member' => 'ada', 'book' => 3]],
    ['POST', '/loans', ['member' => 'grace', 'book' => 1]],
    ['POST', '/loans', ['member' => 'grace', 'book' => 3]],
    ['POST', '/loans', ['book' => 4]],
    ['GET', '/loans?member=grace', []],
    ['POST', '/returns', ['book' => 1]],
    ['POST', '/returns', ['book' => 2]],
    ['POST', '/returns', ['book' => 3]],
    ['POST', '/returns', ['book' => 9]],
    ['GET', '/shelves', []],
];

function createDatabase(string $file): void
{
    is_dir(dirname($file)) || mkdir(dirname($file));
    (new PDO("sqlite:$file"))->exec("
        DROP TABLE IF EXISTS loans;
        CREATE TABLE loans (book INTEGER PRIMARY KEY, member TEXT NOT NULL, due TEXT NOT NULL);
        INSERT INTO loans VALUES (1, 'ada', date('now', '-6 days')), (2, 'ada', date('now', '-90 days'));
    ");
}

/**
 * Waits until the server says where it listens.
 *
 * @param resource $log
 */
function address($log): string
{
    while (($line = fgets($log)) !== false) {
        if (preg_match('~http://127\.0\.0\.1:\d+~', $line, $match)) {
            return $match[0];
        }
    }
    throw new RuntimeException("PHP's built-in server did not start.");
}

/** @param array<string, int|string> $form */
function send(string $method, string $url, array $form): string
{
    $body = file_get_contents($url, context: stream_context_create(['http' => [
        'method' => $method,
        'header' => 'Content-Type: application/x-www-form-urlencoded',
        'content' => http_build_query($form),
        'ignore_errors' => true,
    ]]));
    return explode(' ', $http_response_header[0])[1] . " $body";
}

createDatabase(__DIR__ . '/var/library.sqlite');
$server = proc_open([PHP_BINARY, '-q', '-S', '127.0.0.1:0', '-t', __DIR__ . '/public'], [2 => ['pipe', 'w']], $pipes);
try {
    $address = address($pipes[2]);
    foreach (REQUESTS as [$method, $path, $form]) {
        echo "$method $path: ", send($method, $address . $path, $form), "\n";
    }
} finally {
    proc_terminate($server, 2); // SIGINT, on which the server ends in good order
    proc_close($server);
}
