<?php

declare(strict_types=1);

namespace App\Security;

use App\Entity\Loan;
use Symfony\Component\Security\Core\Authentication\Token\TokenInterface;
use Symfony\Component\Security\Core\Authorization\Voter\Voter;

final class LoanVoter extends Voter
{
    public const HANDLE = 'handle';

    protected function supports(string $attribute, mixed $subject): bool
    {
        return $attribute === self::HANDLE && $subject instanceof Loan;
    }

    protected function voteOnAttribute(string $attribute, mixed $subject, TokenInterface $token): bool
    {
        return $subject->getMember() === $token->getUser() || in_array('ROLE_LIBRARIAN', $token->getRoleNames(), true);
    }
}
