<?php

declare(strict_types=1);

namespace App\Entity;

use Doctrine\ORM\Mapping as ORM;
use Symfony\Component\Security\Core\User\PasswordAuthenticatedUserInterface;
use Symfony\Component\Security\Core\User\UserInterface;

#[ORM\Entity]
class Member implements UserInterface, PasswordAuthenticatedUserInterface
{
    #[ORM\Id, ORM\GeneratedValue, ORM\Column]
    private ?int $id = null;

    #[ORM\Column]
    private string $name;

    #[ORM\Column]
    private string $email;

    #[ORM\Column]
    private string $password;

    #[ORM\Column]
    private bool $librarian = false;

    /** In cents. */
    #[ORM\Column]
    private int $owed = 0;

    public function getName(): string
    {
        return $this->name;
    }

    public function getOwed(): int
    {
        return $this->owed;
    }

    public function charge(int $cents): void
    {
        $this->owed += $cents;
    }

    /** @return list<string> */
    public function getRoles(): array
    {
        return $this->librarian ? ['ROLE_MEMBER', 'ROLE_LIBRARIAN'] : ['ROLE_MEMBER'];
    }

    public function getUserIdentifier(): string
    {
        return $this->email;
    }

    public function getUsername(): string
    {
        return $this->email;
    }

    public function getPassword(): string
    {
        return $this->password;
    }

    public function getSalt(): ?string
    {
        return null;
    }

    public function eraseCredentials(): void
    {
    }
}
