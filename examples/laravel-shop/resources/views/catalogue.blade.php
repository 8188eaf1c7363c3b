@extends('layout')
@section('title', config('app.name'))
@section('content')
    @forelse ($articles as $article)
        <p><a href="{{ route('article', $article) }}">{{ $article->name }}</a> @euros($article->cents)</p>
    @empty
        <p>@lang('shop.nothing_found')</p>
    @endforelse
    @if ($articles->hasMorePages())
        <a href="{{ $articles->withQueryString()->nextPageUrl() }}">@lang('shop.more')</a>
    @endif
@endsection
