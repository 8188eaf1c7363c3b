<?php

declare(strict_types=1);

return [
    'languages' => ['en', 'de'],
    'page_size' => 4,
    'postage_cents' => 390,
    'free_postage_from' => 5000,
    'vouchers' => ['INK15' => 15],
    'return_days' => 30,
    'receipt_secret' => env('RECEIPT_SECRET'),
];
