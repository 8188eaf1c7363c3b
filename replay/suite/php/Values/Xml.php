<?php

declare(strict_types=1);

namespace Asis\Values;

use Asis\Engine;

/** Builds a node of SimpleXML or the DOM from its document's text and its path in that. */
final class Xml
{
    private const OPTIONS = LIBXML_NOERROR | LIBXML_NOWARNING | LIBXML_NONET;

    /**
     * @param class-string $class
     * @param array<string, mixed> $state
     * @param array<string, object> $documents Those built so far, by class and text.
     */
    public static function make(string $class, array $state, array &$documents): ?object
    {
        $isSimple = is_a($class, \SimpleXMLElement::class, true);
        $text = self::encoded($state['declaration'] ?? '', $state['xml']);
        $key = ($isSimple ? $class : \DOMDocument::class) . $text;
        // A document is given as itself only once, so one more with the same text is another.
        $isNew = !isset($documents[$key]) || ($state['path'] === '' && isset($documents["given $key"]));
        $document = match (true) {
            !$isNew => $documents[$key],
            $isSimple => simplexml_load_string($text, $class, self::OPTIONS),
            default => self::document($text, $state),
        };
        if ($document === false) {
            return null;
        }
        $documents[$key] ??= $document;
        if ($isSimple) {
            return self::element($document, $state);
        }
        if ($state['path'] !== '') {
            return (new \DOMXPath($document))->query($state['path'])[0] ?? null;
        }
        $document->formatOutput = $state['indents'];
        return $documents["given $key"] = $document;
    }

    /** The text is UTF-8, whatever its declaration says. */
    private static function encoded(string $declaration, string $xml): string
    {
        $isOther = preg_match('/encoding="(?!utf-?8")([^"]+)/i', $declaration, $found) === 1;
        return $isOther && function_exists('iconv')
            ? (string) @iconv('UTF-8', $found[1], $declaration . $xml)
            : $declaration . $xml;
    }

    /** @param array<string, mixed> $state */
    private static function document(string $text, array $state): \DOMDocument|false
    {
        preg_match_all('/(?:version|encoding)="([^"]*)/', $state['declaration'] ?? '', $declared);
        $document = new \DOMDocument(...$declared[1]);
        return $state['xml'] === '' || $document->loadXML($text, self::OPTIONS) ? $document : false;
    }

    /** @param array<string, mixed> $state */
    private static function element(\SimpleXMLElement $root, array $state): ?\SimpleXMLElement
    {
        $found = ($root->xpath($state['path'] ?: '/*') ?: [])[0] ?? null;
        // XPath gives an attribute as a list of one.
        $found = str_contains($state['path'], '@') ? $found[0] ?? null : $found;
        return $found !== null && Engine\set_inside($found, $state) ? $found : null;
    }
}
