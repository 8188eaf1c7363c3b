<?php

declare(strict_types=1);

enum Side
{
    case Debit;
    case Credit;
}

final class Ledger
{
    public array $entries = [];

    public function post(mixed $amount, Side $side = Side::Debit, ?array &$trail = null): mixed
    {
        $this->entries[] = [$amount, $side];
        $trail[] = count($this->entries);
        echo "posted\xff";
        return match (true) {
            $amount === 0 => exit(3),
            is_string($amount) => throw new DomainException("Not a number: $amount", 7),
            is_float($amount) => fn (): float => $amount,
            default => trigger_error('Unusual amount') ? $this : null,
        };
    }
}
