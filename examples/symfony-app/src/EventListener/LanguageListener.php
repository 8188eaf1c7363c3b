<?php

declare(strict_types=1);

namespace App\EventListener;

use Symfony\Component\EventDispatcher\Attribute\AsEventListener;
use Symfony\Component\HttpKernel\Event\RequestEvent;

/** Runs before Symfony's own listener hands the locale to the translator. */
#[AsEventListener(priority: 20)]
final class LanguageListener
{
    public function __invoke(RequestEvent $event): void
    {
        $request = $event->getRequest();
        if ($request->hasPreviousSession()) {
            $request->setLocale($request->getSession()->get('language', 'en'));
        }
    }
}
