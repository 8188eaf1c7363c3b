<?php

declare(strict_types=1);

namespace App\Controller;

use App\Entity\Loan;
use App\Lending\Catalogue;
use App\Lending\Desk;
use App\Lending\Refusal;
use App\Security\LoanVoter;
use Symfony\Bundle\FrameworkBundle\Controller\AbstractController;
use Symfony\Component\HttpFoundation\Request;
use Symfony\Component\HttpFoundation\Response;

final class LoanController extends AbstractController
{
    public function __construct(private readonly Desk $desk)
    {
    }

    public function list(): Response
    {
        return $this->render('loans.html.twig', ['loans' => $this->desk->loansOf($this->getUser())]);
    }

    public function borrow(Request $request, Catalogue $catalogue): Response
    {
        $book = $catalogue->find($request->request->getInt('book')) ?? throw $this->createNotFoundException();
        return $this->attempt(fn () => $this->desk->lend($book, $this->getUser()), 'done.lent');
    }

    public function renew(int $id): Response
    {
        return $this->attempt(fn () => $this->desk->renew($this->loan($id)), 'done.renewed');
    }

    public function giveBack(int $id): Response
    {
        return $this->attempt(fn () => $this->desk->takeBack($this->loan($id)), 'done.returned');
    }

    private function loan(int $id): Loan
    {
        $loan = $this->desk->find($id) ?? throw $this->createNotFoundException();
        $this->denyAccessUnlessGranted(LoanVoter::HANDLE, $loan);
        return $loan;
    }

    private function attempt(\Closure $action, string $success): Response
    {
        try {
            $action();
            $this->addFlash('status', $success);
        } catch (Refusal $refusal) {
            $this->addFlash('alert', $refusal->getMessage());
        }
        return $this->redirectToRoute('loans');
    }
}
