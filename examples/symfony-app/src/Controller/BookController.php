<?php

declare(strict_types=1);

namespace App\Controller;

use App\Entity\Book;
use App\Lending\Catalogue;
use App\Lending\Desk;
use Symfony\Bundle\FrameworkBundle\Controller\AbstractController;
use Symfony\Component\HttpFoundation\Request;
use Symfony\Component\HttpFoundation\Response;

final class BookController extends AbstractController
{
    public function __construct(private readonly Catalogue $catalogue, private readonly Desk $desk)
    {
    }

    public function list(Request $request): Response
    {
        $books = $this->catalogue->search($request->query->get('search', ''));
        return $this->render('books.html.twig', ['books' => $books]);
    }

    public function show(int $id): Response
    {
        $book = $this->catalogue->find($id) ?? throw $this->createNotFoundException();
        return $this->render('book.html.twig', ['book' => $book, 'on_shelf' => $this->desk->isOnShelf($book)]);
    }

    public function shelf(): Response
    {
        $books = array_filter($this->catalogue->search(''), $this->desk->isOnShelf(...));
        return $this->json(array_map(fn (Book $book): string => $book->getTitle(), array_values($books)));
    }
}
