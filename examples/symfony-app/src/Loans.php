<?php

declare(strict_types=1);

namespace App;

/** Who has which book, and until when. */
final class Loans
{
    private const PERIOD = '+21 days';
    private const MOST_BOOKS = 2;

    public function __construct(private readonly \PDO $database)
    {
    }

    /** @return list<array{book: int, due: string}> */
    public function of(string $member): array
    {
        return $this->run('SELECT book, due FROM loans WHERE member = ? ORDER BY due, book', $member)
            ->fetchAll(\PDO::FETCH_ASSOC);
    }

    /** Returns the day on which the book is due. */
    public function open(string $member, int $book): string
    {
        if ($this->dueDay($book) !== null) {
            throw new \DomainException("Book $book is on loan.");
        }
        if (count($this->of($member)) >= self::MOST_BOOKS) {
            throw new \DomainException("$member has too many books.");
        }
        $due = (new \DateTimeImmutable(self::PERIOD))->format('Y-m-d');
        $this->run('INSERT INTO loans (book, member, due) VALUES (?, ?, ?)', $book, $member, $due);
        return $due;
    }

    /** Returns the day on which the book was due. */
    public function close(int $book): string
    {
        $due = $this->dueDay($book) ?? throw new \DomainException("Book $book is not on loan.");
        $this->run('DELETE FROM loans WHERE book = ?', $book);
        return $due;
    }

    private function dueDay(int $book): ?string
    {
        return $this->run('SELECT due FROM loans WHERE book = ?', $book)->fetchColumn() ?: null;
    }

    private function run(string $sql, int|string ...$values): \PDOStatement
    {
        $statement = $this->database->prepare($sql);
        $statement->execute($values);
        return $statement;
    }
}
