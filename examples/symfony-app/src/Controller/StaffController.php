<?php

declare(strict_types=1);

namespace App\Controller;

use App\Lending\Catalogue;
use App\Lending\Desk;
use Symfony\Bundle\FrameworkBundle\Controller\AbstractController;
use Symfony\Component\HttpFoundation\Request;
use Symfony\Component\HttpFoundation\Response;

final class StaffController extends AbstractController
{
    public function overdue(Desk $desk): Response
    {
        return $this->render('staff.html.twig', ['loans' => $desk->overdue()]);
    }

    public function addBook(Request $request, Catalogue $catalogue): Response
    {
        $title = trim($request->request->get('title', ''));
        $author = trim($request->request->get('author', ''));
        if ($title === '' || $author === '') {
            $this->addFlash('alert', 'refused.incomplete');
            return $this->redirectToRoute('staff');
        }
        return $this->redirectToRoute('book', ['id' => $catalogue->add($title, $author)->getId()]);
    }
}
