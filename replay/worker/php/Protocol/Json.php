<?php

declare(strict_types=1);

namespace Asis\Worker\Protocol;

use Asis\Fixtures\Decoder;

/** JSON that a fork has written, which its parent passes on without reading it. */
final class Json
{
    /** Sets answers apart from whatever else reaches standard output. */
    private const ANSWER_PREFIX = "\nasis-answer ";

    private function __construct(public readonly string $text)
    {
    }

    /** An array may have parts that are written already, directly within it. */
    public static function of(mixed $value): self
    {
        if ($value instanceof self) {
            return $value;
        }
        if (is_array($value) && array_filter($value, static fn (mixed $it): bool => $it instanceof self) !== []) {
            $texts = array_map(static fn (mixed $it): string => self::of($it)->text, $value);
            $entry = static fn (int|string $key, string $text): string => self::of("$key")->text . ":$text";
            return new self(array_is_list($value)
                ? '[' . implode(',', $texts) . ']'
                : '{' . implode(',', array_map($entry, array_keys($texts), $texts)) . '}');
        }
        $outer = ini_set('serialize_precision', '-1');
        $flags = JSON_THROW_ON_ERROR | JSON_PRESERVE_ZERO_FRACTION | JSON_INVALID_UTF8_SUBSTITUTE;
        $text = json_encode($value, $flags, Decoder::JSON_DEPTH);
        ini_set('serialize_precision', $outer);
        return new self($text);
    }

    public static function answer(mixed $value): void
    {
        fwrite(STDOUT, self::ANSWER_PREFIX . self::of($value)->text . "\n");
    }
}
