@extends('layout')
@section('title', $order->number)
@section('content')
    @each('line', $order->lines, 'line')
    <p>@lang('shop.total'): @euros($order->total_cents)</p>
    @if ($order->isReturnable())
        <x-form :action="route('order.return', $order)" :label="__('shop.return')" />
    @endif
@endsection
