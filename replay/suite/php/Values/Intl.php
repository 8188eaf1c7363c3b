<?php

declare(strict_types=1);

namespace Asis\Values;

use Asis\Engine;

/** Sets a formatter or a collator up as it was. No method that a subclass overrides is called. */
final class Intl
{
    /** ICU's styles for digits, and for numbers in words. A formatter does not tell its own. */
    private const DIGITS = [1, 2, 3, 4, 10, 11, 12, 13, 16];
    private const WORDS = [5, 6, 7];

    /**
     * @param class-string $class
     * @param array<string, mixed> $state
     */
    public static function make(string $class, array $state): ?object
    {
        // An empty locale would stand for this machine's.
        $locale = $state['locale'] ?: 'root';
        if (is_a($class, \NumberFormatter::class, true)) {
            return self::numbers($class, $locale, $state);
        }
        if (is_a($class, \MessageFormatter::class, true)) {
            return self::construct($class, \MessageFormatter::class, $locale, $state['message']);
        }
        if (is_a($class, \Collator::class, true)) {
            $collator = self::construct($class, \Collator::class, $locale);
            self::adjust($collator, $state, ['attributes' => collator_set_attribute(...)]);
            return $collator;
        }
        $arguments = [$locale, $state['dateType'], $state['timeType'], $state['zone'], $state['calendar']];
        $dates = self::construct($class, \IntlDateFormatter::class, ...$arguments);
        self::adjust($dates, $state, ['pattern' => datefmt_set_pattern(...), 'lenient' => datefmt_set_lenient(...)]);
        return $dates;
    }

    /** @param class-string $class */
    private static function construct(string $class, string $base, mixed ...$arguments): object
    {
        $object = (new \ReflectionClass($class))->newInstanceWithoutConstructor();
        (new \ReflectionMethod($base, '__construct'))->invoke($object, ...$arguments);
        return $object;
    }

    /**
     * Starts from the style that is most like it.
     *
     * @param class-string $class
     * @param array<string, mixed> $state
     */
    private static function numbers(string $class, string $locale, array $state): ?object
    {
        $flat = static fn (array $it): array
            => [$it['pattern'], ...$it['texts'], ...$it['symbols'], ...$it['attributes']];
        [$best, $fewest] = [null, PHP_INT_MAX];
        foreach ($state['texts'][\NumberFormatter::DEFAULT_RULESET] === null ? self::DIGITS : self::WORDS as $style) {
            $numbers = self::construct($class, \NumberFormatter::class, $locale, $style);
            $unlike = count(array_diff_assoc($flat(Engine\inside($numbers)), $flat($state)));
            [$best, $fewest] = $unlike < $fewest ? [$numbers, $unlike] : [$best, $fewest];
            if ($unlike === 0) {
                break;
            }
        }
        // Each of these may change the others. Affixes come last, since setting one makes it literal.
        $currency = [\NumberFormatter::CURRENCY_CODE => $state['texts'][\NumberFormatter::CURRENCY_CODE]];
        self::adjust($best, ['texts' => $currency], ['texts' => numfmt_set_text_attribute(...)]);
        self::adjust($best, $state, ['symbols' => numfmt_set_symbol(...), 'attributes' => numfmt_set_attribute(...)]);
        self::adjust($best, $state, [
            'pattern' => numfmt_set_pattern(...),
            'attributes' => numfmt_set_attribute(...),
            'texts' => numfmt_set_text_attribute(...),
        ]);
        return $best;
    }

    /**
     * Sets only what differs, since a setter may also switch off what ICU would work out by itself.
     *
     * @param array<string, mixed> $state
     * @param array<string, \Closure> $setters By field. That of a list takes the position first.
     */
    private static function adjust(object $object, array $state, array $setters): void
    {
        $now = Engine\inside($object);
        foreach ($setters as $field => $set) {
            $isList = is_array($state[$field]);
            foreach ($isList ? $state[$field] : [$state[$field]] as $which => $value) {
                if ($value !== null && $value !== ($isList ? $now[$field][$which] : $now[$field])) {
                    $isList ? @$set($object, $which, $value) : @$set($object, $value);
                    $now = Engine\inside($object);
                }
            }
        }
    }
}
