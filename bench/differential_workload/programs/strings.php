<?php

function use_text(): array
{
    preg_match('/(\d+) (\w+)/', 'We sold 12 boxes', $found, PREG_OFFSET_CAPTURE);
    $slug = preg_replace_callback('/[A-Z]/', fn (array $it): string => '-' . strtolower($it[0]), 'greenTeaBox', 1);
    $json = json_encode(['url' => 'a/b'], JSON_UNESCAPED_SLASHES);
    return [$found[2], $slug, $json, str_pad('7', 3, '0', STR_PAD_LEFT), mb_substr("caf\u{e9}s", 3, 1)];
}
