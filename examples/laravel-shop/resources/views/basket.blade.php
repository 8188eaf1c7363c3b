@extends('layout')
@section('title', __('shop.basket'))
@section('content')
    @foreach ($lines as $line)
        @include('line')
        <x-form :action="route('basket.remove', $line->article)" :label="__('shop.remove')">@method('DELETE')</x-form>
    @endforeach
    <p>@lang('shop.postage'): @euros($bill->postage)</p>
    <p>@lang('shop.total'): @euros($bill->total())</p>
    <x-form :action="route('orders')" :label="__('shop.buy')"><input name="voucher"></x-form>
@endsection
