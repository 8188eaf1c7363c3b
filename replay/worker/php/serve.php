<?php

declare(strict_types=1);

require_once dirname(__DIR__) . '/autoload.php';

Asis\Worker\Server::serve();
