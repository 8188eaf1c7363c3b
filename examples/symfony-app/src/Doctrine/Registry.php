<?php

declare(strict_types=1);

namespace App\Doctrine;

use Doctrine\ORM\EntityManagerInterface;
use Doctrine\Persistence\Proxy;
use Symfony\Bridge\Doctrine\ManagerRegistry;
use Symfony\Component\DependencyInjection\Container;

/** Names the one connection and entity manager to Symfony's bridge. */
final class Registry extends ManagerRegistry
{
    public function __construct(Container $container)
    {
        $this->container = $container;
        $connections = ['default' => 'doctrine.connection'];
        $managers = ['default' => EntityManagerInterface::class];
        parent::__construct('ORM', $connections, $managers, 'default', 'default', Proxy::class);
    }
}
