<?php

declare(strict_types=1);

namespace App\Controller;

use Symfony\Bundle\FrameworkBundle\Controller\AbstractController;
use Symfony\Component\HttpFoundation\Request;
use Symfony\Component\HttpFoundation\Response;
use Symfony\Component\Security\Http\Authentication\AuthenticationUtils;

final class SessionController extends AbstractController
{
    public function login(AuthenticationUtils $attempt): Response
    {
        return $this->render('login.html.twig', [
            'email' => $attempt->getLastUsername(),
            'error' => $attempt->getLastAuthenticationError(),
        ]);
    }

    public function language(Request $request, string $language): Response
    {
        $request->getSession()->set('language', $language);
        return $this->redirectToRoute('books');
    }
}
