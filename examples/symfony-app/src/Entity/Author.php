<?php

declare(strict_types=1);

namespace App\Entity;

use Doctrine\Common\Collections\ArrayCollection;
use Doctrine\Common\Collections\Collection;
use Doctrine\ORM\Mapping as ORM;

#[ORM\Entity]
class Author
{
    #[ORM\Id, ORM\GeneratedValue, ORM\Column]
    private ?int $id = null;

    /** @var Collection<int, Book> */
    #[ORM\OneToMany(mappedBy: 'author', targetEntity: Book::class)]
    private Collection $books;

    public function __construct(#[ORM\Column] private string $name)
    {
        $this->books = new ArrayCollection();
    }

    public function getName(): string
    {
        return $this->name;
    }

    /** @return list<Book> */
    public function booksBesides(Book $book): array
    {
        return $this->books->filter(fn (Book $other): bool => $other !== $book)->getValues();
    }
}
