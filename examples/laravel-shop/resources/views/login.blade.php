@extends('layout')
@section('title', __('shop.log_in'))
@section('content')
    <x-form :action="route('login')" :label="__('shop.log_in')">
        <input type="email" name="email" value="{{ old('email') }}">
        <input type="password" name="password">
    </x-form>
@endsection
