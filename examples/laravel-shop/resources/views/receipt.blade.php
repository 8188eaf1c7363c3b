<p>Dear {{ $order->customer->name }}, thank you for order {{ $order->number }}.</p>
@each('line', $order->lines, 'line')
<p>You paid @euros($order->total_cents), and now have {{ $order->customer->points }} points. Your code is {{ $code }}.</p>
