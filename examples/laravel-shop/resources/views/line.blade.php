<p>{{ $line->count }} × {{ $line->article->name }}: @euros($line->cents())</p>
