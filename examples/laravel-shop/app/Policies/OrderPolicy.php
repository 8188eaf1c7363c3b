<?php

declare(strict_types=1);

namespace App\Policies;

use App\Models\Customer;
use App\Models\Order;

final class OrderPolicy
{
    public function view(Customer $customer, Order $order): bool
    {
        return $order->customer_id === $customer->id;
    }
}
