<?php

declare(strict_types=1);

namespace App\Lending;

use App\Entity\Book;
use App\Entity\Loan;
use App\Entity\Member;
use Doctrine\ORM\EntityManagerInterface;

/** Who has which book, and until when. */
final class Desk
{
    public function __construct(
        private readonly EntityManagerInterface $entities,
        private readonly Fines $fines,
        private readonly int $loanDays,
        private readonly int $mostLoans,
    ) {
    }

    public function find(int $id): ?Loan
    {
        return $this->entities->find(Loan::class, $id);
    }

    /** @return list<Loan> */
    public function loansOf(Member $member): array
    {
        return $this->entities->getRepository(Loan::class)->findBy(['member' => $member], ['due' => 'ASC']);
    }

    /** @return list<Loan> */
    public function overdue(): array
    {
        return $this->entities->createQuery('SELECT l FROM App\Entity\Loan l WHERE l.due < :today ORDER BY l.due')
            ->execute(['today' => date('Y-m-d')]);
    }

    public function isOnShelf(Book $book): bool
    {
        return $this->entities->getRepository(Loan::class)->count(['book' => $book]) === 0;
    }

    public function lend(Book $book, Member $member): void
    {
        if (!$this->isOnShelf($book)) {
            throw new Refusal('refused.on_loan');
        }
        if (count($this->loansOf($member)) >= $this->mostLoans) {
            throw new Refusal('refused.too_many');
        }
        $this->entities->persist(new Loan($book, $member, new \DateTimeImmutable("today +$this->loanDays days")));
        $this->entities->flush();
    }

    public function renew(Loan $loan): void
    {
        if (!$loan->isRenewable()) {
            throw new Refusal('refused.renewal');
        }
        $loan->renew($this->loanDays);
        $this->entities->flush();
    }

    public function takeBack(Loan $loan): void
    {
        $loan->getMember()->charge($this->fines->owedFor($loan));
        $this->entities->remove($loan);
        $this->entities->flush();
    }
}
