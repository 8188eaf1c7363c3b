<?php

function use_mail(): bool
{
    $headers = ['From' => 'shop@example.org', 'X-Priority' => '1'];
    mail('stock@example.org', 'Low stock', wordwrap('Only three boxes of tea are left.', 20), $headers);
    return mb_send_mail('owner@example.org', 'Daily total', 'It is ' . (250 * 3), 'Cc: books@example.org');
}
