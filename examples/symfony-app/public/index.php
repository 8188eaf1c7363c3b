<?php

declare(strict_types=1);

use App\Kernel;
use Symfony\Component\HttpFoundation\Request;

require dirname(__DIR__) . '/bootstrap.php';

$request = Request::createFromGlobals();
Kernel::boot(dirname(__DIR__))->handle($request)->prepare($request)->send();
