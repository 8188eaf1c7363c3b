<?php

declare(strict_types=1);

namespace App\Entity;

use Doctrine\ORM\Mapping as ORM;

#[ORM\Entity]
class Loan
{
    private const MOST_RENEWALS = 1;

    #[ORM\Id, ORM\GeneratedValue, ORM\Column]
    private ?int $id = null;

    #[ORM\Column]
    private int $renewals = 0;

    public function __construct(
        #[ORM\ManyToOne] private Book $book,
        #[ORM\ManyToOne] private Member $member,
        #[ORM\Column(type: 'date_immutable')] private \DateTimeImmutable $due,
    ) {
    }

    public function getId(): ?int
    {
        return $this->id;
    }

    public function getBook(): Book
    {
        return $this->book;
    }

    public function getMember(): Member
    {
        return $this->member;
    }

    public function getDue(): \DateTimeImmutable
    {
        return $this->due;
    }

    public function isRenewable(): bool
    {
        return $this->renewals < self::MOST_RENEWALS && $this->due >= new \DateTimeImmutable('today');
    }

    public function renew(int $days): void
    {
        $this->due = $this->due->modify("+$days days");
        $this->renewals++;
    }
}
