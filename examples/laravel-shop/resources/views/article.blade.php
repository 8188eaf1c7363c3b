@extends('layout')
@section('title', $article->name)
@section('content')
    <p>@euros($article->cents)</p>
    @if ($article->isScarce())
        <p>@choice('shop.scarce', $article->stock)</p>
    @endif
    <x-form :action="route('basket')" :label="__('shop.add')">
        <input type="hidden" name="article" value="{{ $article->id }}">
        <input name="count" value="{{ old('count', 1) }}">
    </x-form>
@endsection
