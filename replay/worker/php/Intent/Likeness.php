<?php

declare(strict_types=1);

namespace Asis\Worker\Intent;

use Asis\Failures\Display;
use Asis\Values\Properties;

/**
 * Holds a live value against what a person wrote for it. People and JSON do not tell 50 from 50.0,
 * mind the order of keys, or have a notation for objects, so this is looser than a test.
 */
final class Likeness
{
    /** Past this, an array holds itself. */
    private const DEEPEST = 256;

    /** @var array<string, array{object, object}> Each pair of objects is compared once, so cycles end. */
    private array $met = [];

    /** Where and how they first differ, or null if they are alike. */
    public static function difference(mixed $written, mixed $actual, string $path): ?string
    {
        return (new self())->compare($written, $actual, $path, 0);
    }

    private function compare(mixed $written, mixed $actual, string $path, int $depth): ?string
    {
        if (is_object($written) && is_object($actual)) {
            $pair = spl_object_id($written) . ' ' . spl_object_id($actual);
            if (isset($this->met[$pair])) {
                return null;
            }
            $this->met[$pair] = [$written, $actual];
        }
        if (is_object($actual) && $depth < self::DEEPEST) {
            $differences = array_map(
                fn (array $view): ?string => $this->compare($view[0], $view[1], $path, $depth + 1),
                self::views($written, $actual),
            );
            if ($differences !== []) {
                return in_array(null, $differences, true) ? null : $differences[0];
            }
        }
        if (is_array($written) && is_array($actual) && $depth < self::DEEPEST) {
            foreach ($written + $actual as $key => $_) {
                $place = $path . '[' . self::shown($key) . ']';
                $difference = match (false) {
                    array_key_exists($key, $actual) => "$place should be " . self::shown($_) . ', and is missing',
                    array_key_exists($key, $written) => "$place should be missing, and is " . self::shown($_),
                    default => $this->compare($written[$key], $actual[$key], $place, $depth + 1),
                };
                if ($difference !== null) {
                    return $difference;
                }
            }
            return null;
        }
        if (!is_array($written) && ($written === $actual || self::areSameNumber($written, $actual))) {
            return null;
        }
        [$should, $is] = is_string($written) && is_string($actual)
            ? Display::contrast($written, $actual)
            : [self::shown($written), self::shown($actual)];
        return "$path should be $should, and is $is";
    }

    /** To the 14 digits that PHP prints, so that 0.1 + 0.2 is 0.3. */
    private static function areSameNumber(mixed $one, mixed $other): bool
    {
        $kinds = [get_debug_type($one), get_debug_type($other)];
        return in_array('float', $kinds, true) && array_diff($kinds, ['int', 'float']) === []
            && sprintf('%.13e', $one + 0.0) === sprintf('%.13e', $other + 0.0) && ($one <=> 0) === ($other <=> 0);
    }

    /** @return list<array{mixed, mixed}> The ways in which the object may have been written down. */
    private static function views(mixed $written, object $actual): array
    {
        $fields = static fn (object $it): array => Properties::of($it::class)->read($it)[0];
        if ($actual instanceof \DateTimeInterface && (is_string($written) || $written instanceof \DateTimeInterface)) {
            $instant = is_string($written) ? date_create_immutable($written, $actual->getTimezone()) : $written;
            return $instant ? [array_map(self::instant(...), [$instant, $actual])] : [];
        }
        if (is_object($written)) {
            $isAlike = $written::class === $actual::class && !$actual instanceof \UnitEnum;
            $isHidden = (new \ReflectionClass($actual))->isInternal();
            $view = $isHidden ? static fn (object $it): array => (array) $it : $fields;
            return $isAlike ? [[$view($written), $view($actual)]] : [];
        }
        $views = match (true) {
            $actual instanceof \UnitEnum => [$actual->value ?? $actual->name, $actual->name],
            is_array($written) => [$fields($actual), get_object_vars($actual)],
            default => is_string($written) && $actual instanceof \Stringable ? [(string) $actual] : [],
        };
        $views = $actual instanceof \JsonSerializable ? [$actual->jsonSerialize(), ...$views] : $views;
        if (is_array($written) && is_a($actual, (string) ($written['@object'] ?? ''))) {
            unset($written['@object']);
        }
        return array_map(static fn (mixed $view): array => [$written, $view], $views);
    }

    private static function instant(\DateTimeInterface $date): string
    {
        $utc = \DateTimeImmutable::createFromInterface($date)->setTimezone(new \DateTimeZone('UTC'));
        return $utc->format('Y-m-d H:i:s.u e');
    }

    public static function shown(mixed $value): string
    {
        return match (true) {
            is_string($value) => Display::quote($value),
            is_array($value) => $value === [] ? '[]' : 'an array of ' . count($value),
            $value === null => 'null',
            is_scalar($value) || $value instanceof \UnitEnum => var_export($value, true),
            default => 'a ' . get_debug_type($value),
        };
    }
}
