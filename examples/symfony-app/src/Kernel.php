<?php

declare(strict_types=1);

namespace App;

use Psr\Container\ContainerInterface;
use Symfony\Component\DependencyInjection\ContainerBuilder;
use Symfony\Component\DependencyInjection\Reference;
use Symfony\Component\HttpFoundation\JsonResponse;
use Symfony\Component\HttpFoundation\Request;
use Symfony\Component\HttpFoundation\Response;

/** Wires the services, and routes a request to its controller. */
final class Kernel
{
    public function __construct(private readonly ContainerInterface $container)
    {
    }

    public static function boot(string $root): self
    {
        $container = new ContainerBuilder();
        $container->setParameter('database', "sqlite:$root/var/library.sqlite");
        $container->register(\PDO::class, \PDO::class)->addArgument('%database%');
        $container->register(Fines::class, Fines::class);
        $container->register(Loans::class, Loans::class)->addArgument(new Reference(\PDO::class));
        $container->register(LoanController::class, LoanController::class)
            ->setArguments([new Reference(Loans::class), new Reference(Fines::class)]);
        return new self($container);
    }

    public function handle(Request $request): Response
    {
        $controller = $this->container->get(LoanController::class);
        try {
            return match ($request->getMethod() . ' ' . $request->getPathInfo()) {
                'GET /loans' => $controller->list($request),
                'POST /loans' => $controller->lend($request),
                'POST /returns' => $controller->takeBack($request),
                default => new JsonResponse(['error' => 'No such page.'], Response::HTTP_NOT_FOUND),
            };
        } catch (\DomainException $refusal) {
            return new JsonResponse(['error' => $refusal->getMessage()], Response::HTTP_CONFLICT);
        }
    }
}
