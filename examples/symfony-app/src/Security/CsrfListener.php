<?php

declare(strict_types=1);

namespace App\Security;

use Symfony\Component\EventDispatcher\Attribute\AsEventListener;
use Symfony\Component\HttpKernel\Event\RequestEvent;
use Symfony\Component\HttpKernel\Exception\BadRequestHttpException;
use Symfony\Component\Security\Csrf\CsrfToken;
use Symfony\Component\Security\Csrf\CsrfTokenManagerInterface;

/** Guards every form but those that the firewall has answered already. */
#[AsEventListener]
final class CsrfListener
{
    public function __construct(private readonly CsrfTokenManagerInterface $tokens)
    {
    }

    public function __invoke(RequestEvent $event): void
    {
        $request = $event->getRequest();
        $token = new CsrfToken('library', $request->request->get('_csrf_token'));
        if ($request->isMethod('POST') && !$this->tokens->isTokenValid($token)) {
            throw new BadRequestHttpException('The form has expired.');
        }
    }
}
