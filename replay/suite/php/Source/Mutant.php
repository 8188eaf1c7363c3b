<?php

declare(strict_types=1);

namespace Asis\Source;

use Asis\Engine;
use Asis\Runtime\Extension;

/**
 * The mutant that Infection or Pest wants judged.
 *
 * They put it in through a wrapper for `file://`, which would run in the middle of replayed calls and reach no
 * request's own process. So the wrapper is asked which file it replaces, and the extension does that in its place.
 */
final class Mutant
{
    /** Hands it on to the processes that this one starts. */
    private const VARIABLE = 'ASIS_MUTANT';

    /** PHP's STREAM_OPEN_FOR_INCLUDE. */
    private const FOR_INCLUDE = 0x80;

    /** Returns a name for the mutant, or null if there is none. */
    public static function adopt(): ?string
    {
        [$file, $replacement] = self::ofWrapper() ?? self::ofParent() ?? [null, null];
        if ($file === null) {
            return null;
        }
        Outline::$mutated[$file] = $source = file_get_contents($replacement);
        putenv(self::VARIABLE . '=' . rawurlencode($file) . ' ' . rawurlencode($replacement));
        if (Extension::isLoaded()) {
            Engine\substitute($file, $source);
        }
        return hash('xxh128', $file . $source);
    }

    /** @return list<string>|null */
    private static function ofParent(): ?array
    {
        $given = getenv(self::VARIABLE);
        return $given ? array_map(rawurldecode(...), explode(' ', $given)) : null;
    }

    /** @return list<string>|null The file and its replacement. Such a wrapper holds both paths in its class. */
    private static function ofWrapper(): ?array
    {
        $wrapper = stream_get_meta_data(fopen(__FILE__, 'r'))['wrapper_data'] ?? null;
        $held = is_object($wrapper) ? (new \ReflectionClass($wrapper))->getStaticProperties() : [];
        $files = array_values(array_filter($held, static fn (mixed $it): bool => is_string($it) && is_file($it)));
        if (count($files) !== 2) {
            return null;
        }
        $files = array_map(realpath(...), $files);
        $included = self::asIncluded($wrapper::class, $files[0]);
        stream_wrapper_restore('file');
        $isFirstReplaced = $included !== file_get_contents($files[0]);
        if (!Extension::isLoaded()) {
            stream_wrapper_unregister('file');
            stream_wrapper_register('file', $wrapper::class);
        }
        return $isFirstReplaced ? $files : array_reverse($files);
    }

    private static function asIncluded(string $wrapper, string $file): string
    {
        [$stream, $source, $opened] = [new $wrapper(), '', null];
        $stream->stream_open($file, 'rb', self::FOR_INCLUDE, $opened);
        while (($chunk = (string) $stream->stream_read(1 << 16)) !== '') {
            $source .= $chunk;
        }
        return $source;
    }
}
