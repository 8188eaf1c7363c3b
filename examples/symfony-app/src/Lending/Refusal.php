<?php

declare(strict_types=1);

namespace App\Lending;

/** Its message is the key of a translation. */
final class Refusal extends \DomainException
{
}
