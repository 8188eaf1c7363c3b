<?php

declare(strict_types=1);

// Loads the support code from its source, and the tests' helpers.

require_once dirname(__DIR__, 2) . '/replay/suite/php/autoload.php';
require_once __DIR__ . '/SourceFiles.php';
require_once __DIR__ . '/Tape/TapeTestCase.php';
require_once __DIR__ . '/Values/Account.php';

Asis\Runtime\ProjectRoot::$today = Asis\Runtime\ProjectRoot::$seen = '/srv/shop';
