<?php

declare(strict_types=1);

return [
    'add' => 'In den Korb',
    'added' => ':name liegt im Korb.',
    'basket' => 'Korb',
    'buy' => 'Jetzt kaufen',
    'empty' => 'Der Korb ist leer.',
    'lines' => '{1} ein Artikel|[2,*] :count Artikel',
    'log_in' => 'Anmelden',
    'log_out' => 'Abmelden',
    'orders' => 'Ihre Bestellungen',
    'postage' => 'Porto',
    'remove' => 'Entfernen',
    'return' => 'Zurückschicken',
    'total' => 'Summe',
];
