<?php

declare(strict_types=1);

namespace Asis\Tests\Values;

/** A class for tests to build and change. Nothing but a test may run its methods. */
final class Account
{
    public int $balance = 0;
    public mixed $note = null;
    public mixed $other = null;
    private string $owner;

    public function __construct()
    {
        throw new \LogicException('The constructor ran.');
    }

    public function __get(string $name): never
    {
        throw new \LogicException('__get ran.');
    }

    public function rename(string $owner): void
    {
        $this->owner = $owner;
    }
}
