<?php

declare(strict_types=1);

namespace App\Http\Middleware;

use Closure;
use Illuminate\Http\Request;
use Symfony\Component\HttpFoundation\Response;

final class ChooseLanguage
{
    public function handle(Request $request, Closure $next): Response
    {
        app()->setLocale($request->session()->get('language', 'en'));
        return $next($request);
    }
}
