<?php

declare(strict_types=1);

namespace App;

use Symfony\Component\HttpFoundation\JsonResponse;
use Symfony\Component\HttpFoundation\Request;
use Symfony\Component\HttpFoundation\Response;

final class LoanController
{
    public function __construct(private readonly Loans $loans, private readonly Fines $fines)
    {
    }

    public function list(Request $request): Response
    {
        $loans = $this->loans->of($request->query->getAlpha('member'));
        $withFine = fn (array $loan): array => $loan + ['fine' => $this->fines->owed($loan['due'])];
        return new JsonResponse(array_map($withFine, $loans));
    }

    public function lend(Request $request): Response
    {
        $member = $request->request->getAlpha('member');
        if ($member === '') {
            return new JsonResponse(['error' => 'Name a member.'], Response::HTTP_BAD_REQUEST);
        }
        $due = $this->loans->open($member, $request->request->getInt('book'));
        return new JsonResponse(['due' => $due], Response::HTTP_CREATED);
    }

    public function takeBack(Request $request): Response
    {
        $due = $this->loans->close($request->request->getInt('book'));
        return new JsonResponse(['fine' => $this->fines->owed($due)]);
    }
}
