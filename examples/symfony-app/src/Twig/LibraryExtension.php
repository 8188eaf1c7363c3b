<?php

declare(strict_types=1);

namespace App\Twig;

use App\Lending\Fines;
use Twig\Extension\AbstractExtension;
use Twig\TwigFilter;

final class LibraryExtension extends AbstractExtension
{
    public function __construct(private readonly Fines $fines)
    {
    }

    /** @return list<TwigFilter> */
    public function getFilters(): array
    {
        return [new TwigFilter('euros', [$this, 'euros']), new TwigFilter('fine', $this->fines->owedFor(...))];
    }

    public function euros(int $cents): string
    {
        return sprintf('€%d.%02d', intdiv($cents, 100), $cents % 100);
    }
}
