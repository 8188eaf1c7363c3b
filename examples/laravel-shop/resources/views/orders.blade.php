@extends('layout')
@section('title', __('shop.orders'))
@section('content')
    @foreach ($orders as $order)
        <p>
            <a href="{{ route('order', $order) }}">{{ $order->number }}</a>
            {{ $order->created_at->toDateString() }}, @choice('shop.lines', $order->lines_count), @euros($order->total_cents)
        </p>
    @endforeach
@endsection
