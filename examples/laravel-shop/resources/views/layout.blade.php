<!doctype html>
<html lang="{{ app()->getLocale() }}">
<meta charset="utf-8">
<title>@yield('title') · {{ config('app.name') }}</title>
<nav>
    <a href="{{ route('home') }}">{{ config('app.name') }}</a>
    <a href="{{ route('basket') }}">@lang('shop.basket')</a>
    @auth
        <a href="{{ route('orders') }}">@lang('shop.orders')</a>
        <x-form :action="route('logout')" :label="__('shop.log_out')">{{ auth()->user()->name }}</x-form>
    @else
        <a href="{{ route('login') }}">@lang('shop.log_in')</a>
    @endauth
    @foreach (config('shop.languages') as $language)
        <x-form :action="route('language')" :label="$language">
            <input type="hidden" name="language" value="{{ $language }}">
        </x-form>
    @endforeach
</nav>
@if (session('notice'))
    <p role="status">{{ session('notice') }}</p>
@endif
@foreach ($errors->all() as $error)
    <p role="alert">{{ $error }}</p>
@endforeach
<h1>@yield('title')</h1>
@yield('content')
</html>
