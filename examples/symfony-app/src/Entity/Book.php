<?php

declare(strict_types=1);

namespace App\Entity;

use Doctrine\ORM\Mapping as ORM;

#[ORM\Entity]
class Book
{
    #[ORM\Id, ORM\GeneratedValue, ORM\Column]
    private ?int $id = null;

    public function __construct(
        #[ORM\Column] private string $title,
        #[ORM\ManyToOne(inversedBy: 'books')] private Author $author,
    ) {
    }

    public function getId(): ?int
    {
        return $this->id;
    }

    public function getTitle(): string
    {
        return $this->title;
    }

    /** A proxy, until something asks it for more than its id. */
    public function getAuthor(): Author
    {
        return $this->author;
    }
}
