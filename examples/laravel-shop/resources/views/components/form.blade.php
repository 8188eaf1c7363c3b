@props(['action', 'label'])
<form method="post" action="{{ $action }}">
    @csrf
    {{ $slot }}
    <button>{{ $label }}</button>
</form>
