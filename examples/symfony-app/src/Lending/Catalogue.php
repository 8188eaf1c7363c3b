<?php

declare(strict_types=1);

namespace App\Lending;

use App\Entity\Author;
use App\Entity\Book;
use Doctrine\ORM\EntityManagerInterface;

final class Catalogue
{
    public function __construct(private readonly EntityManagerInterface $entities)
    {
    }

    public function find(int $id): ?Book
    {
        return $this->entities->find(Book::class, $id);
    }

    /** @return list<Book> */
    public function search(string $words): array
    {
        return $this->entities->createQuery('SELECT b FROM App\Entity\Book b WHERE b.title LIKE :part ORDER BY b.title')
            ->execute(['part' => "%$words%"]);
    }

    public function add(string $title, string $name): Book
    {
        $author = $this->entities->getRepository(Author::class)->findOneBy(['name' => $name]) ?? new Author($name);
        $book = new Book($title, $author);
        $this->entities->persist($author);
        $this->entities->persist($book);
        $this->entities->flush();
        return $book;
    }
}
