# Debian has no DoctrineBundle, so this sets the ORM up as that bundle does for production.

framework:
    cache:
        pools:
            doctrine.system_cache: {adapter: cache.system}

services:
    doctrine.mapping:
        class: Doctrine\ORM\Mapping\Driver\AttributeDriver
        arguments: [['%kernel.project_dir%/src/Entity']]

    doctrine.naming:
        class: Doctrine\ORM\Mapping\UnderscoreNamingStrategy
        arguments: [!php/const CASE_LOWER, true]

    doctrine.configuration:
        class: Doctrine\ORM\Configuration
        calls:
            - setMetadataDriverImpl: ['@doctrine.mapping']
            - setNamingStrategy: ['@doctrine.naming']
            - setMetadataCache: ['@doctrine.system_cache']
            - setQueryCache: ['@doctrine.system_cache']
            - setProxyDir: ['%kernel.cache_dir%/doctrine/orm/Proxies']
            - setProxyNamespace: [Proxies]
            - setAutoGenerateProxyClasses: ['%kernel.debug%']

    doctrine.connection:
        class: Doctrine\DBAL\Connection
        factory: [Doctrine\DBAL\DriverManager, getConnection]
        arguments: [{url: '%env(resolve:DATABASE_URL)%'}]
        public: true

    Doctrine\ORM\EntityManagerInterface:
        class: Doctrine\ORM\EntityManager
        arguments: ['@doctrine.connection', '@doctrine.configuration']
        public: true

    doctrine:
        class: App\Doctrine\Registry
        arguments: ['@service_container']

    doctrine.proxy_warmer:
        class: Symfony\Bridge\Doctrine\CacheWarmer\ProxyCacheWarmer
        arguments: ['@doctrine']
        tags: [kernel.cache_warmer]

    doctrine.members:
        class: Symfony\Bridge\Doctrine\Security\User\EntityUserProvider
        arguments: ['@doctrine', App\Entity\Member, email]
