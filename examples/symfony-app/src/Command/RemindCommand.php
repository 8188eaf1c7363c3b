<?php

declare(strict_types=1);

namespace App\Command;

use App\Lending\Desk;
use App\Lending\Fines;
use Symfony\Component\Console\Attribute\AsCommand;
use Symfony\Component\Console\Command\Command;
use Symfony\Component\Console\Input\InputInterface;
use Symfony\Component\Console\Output\OutputInterface;
use Twig\Environment;

#[AsCommand('app:remind', 'Prints a reminder for each overdue loan')]
final class RemindCommand extends Command
{
    public function __construct(
        private readonly Desk $desk,
        private readonly Fines $fines,
        private readonly Environment $twig,
    ) {
        parent::__construct();
    }

    protected function execute(InputInterface $input, OutputInterface $output): int
    {
        foreach ($this->desk->overdue() as $loan) {
            $fine = $this->fines->owedFor($loan);
            $output->write($this->twig->render('reminder.txt.twig', ['loan' => $loan, 'fine' => $fine]));
        }
        return self::SUCCESS;
    }
}
