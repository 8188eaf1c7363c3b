<?php

declare(strict_types=1);

namespace Asis\Calls;

use Asis\Engine;
use Asis\Failures\Unavailable;
use Asis\Fixtures\Observation;
use Asis\Source\Classes;
use Asis\Values\Node;
use Asis\Values\Snapshot;
use Asis\Values\Tag;

/**
 * The globals, static properties, static variables and constants of one observation: set before
 * the call, described after it, and put back.
 *
 * An item's value is handled as a list: empty if it has none, or is as it was declared.
 */
final class GlobalState
{
    /** @var array<string, array<string, mixed>> By group, the names as keys. */
    public array $names = ['globals' => [], 'statics' => [], 'variables' => [], 'constants' => []];

    /** @var list<array{string, string, list<mixed>}> */
    private array $outer = [];

    public function __construct(private readonly Observation $observation)
    {
        foreach (array_keys($this->names) as $group) {
            $this->names[$group] = ($observation->state[$group] ?? []) + ($observation->outcome->state[$group] ?? []);
        }
    }

    public static function given(Observation $observation, string $group, int|string $name): mixed
    {
        $items = $observation->state[$group] ?? [];
        return array_key_exists($name, $items) ? $items[$name] : Tag::of(Tag::UNSET);
    }

    public static function expected(Observation $observation, string $group, int|string $name): mixed
    {
        $changes = $observation->outcome->state[$group] ?? [];
        return array_key_exists($name, $changes) ? $changes[$name] : self::given($observation, $group, $name);
    }

    /** @param array<string, array<string, mixed>> $values Those that the observation gives, built. */
    public function set(array $values): void
    {
        foreach ($this->names as $group => $names) {
            foreach (array_keys($names) as $name) {
                $this->remember($group, (string) $name);
                $term = self::given($this->observation, $group, $name);
                if ($this->isReference($term) && $group === 'globals') {
                    $GLOBALS[$name] = &$values[$group][$name];
                } elseif ($group !== 'statics' || array_key_exists($name, $values[$group] ?? [])) {
                    self::write($group, (string) $name, $term === Tag::of(Tag::UNSET) ? [] : [$values[$group][$name]]);
                }
            }
        }
    }

    /** A class may need these for its defaults, before any of its objects can be built. */
    public function setPlainConstants(): void
    {
        $constants = array_filter($this->observation->state['constants'] ?? [], is_scalar(...));
        // One that a class's file defines as it loads must outlast this call.
        foreach ($constants === [] ? [] : $this->observation->nodes as $node) {
            $node->kind === Node::OBJECT && !str_contains($node->label, '@') && class_exists($node->label);
        }
        foreach ($constants as $name => $value) {
            $this->remember('constants', (string) $name);
            self::write('constants', (string) $name, [$value]);
        }
    }

    /** The call is about to define this constant. */
    public function watchConstant(string $name): void
    {
        $name = preg_replace_callback('/^.*\\\\/s', static fn (array $it): string => strtolower($it[0]), $name);
        if (!array_key_exists($name, $this->names['constants'])) {
            $this->names['constants'][$name] = true;
            $this->remember('constants', $name);
        }
    }

    private function remember(string $group, string $name): void
    {
        $this->outer[] = [$group, $name, self::read($group, $name)];
    }

    private function isReference(mixed $term): bool
    {
        return ($this->observation->nodes[Tag::target($term) ?? ''] ?? null)?->kind === Node::REFERENCE;
    }

    /** @return list<list<mixed>> Each item as it is now. */
    public function values(): array
    {
        return array_map(static fn (array $item): array => self::read($item[0], $item[1]), $this->outer);
    }

    /** @return array<string, array<string, mixed>> Terms for the items as they are now. */
    public function describe(Snapshot $snapshot): array
    {
        // Of a request's variables, only its session outlasts it.
        $session = ['globals' => array_intersect_key($this->names['globals'], ['_SESSION' => true])];
        $terms = [];
        foreach ($this->observation->sapi === null ? $this->names : $session as $group => $names) {
            foreach (array_keys($names) as $name) {
                $terms[$group][$name] = $this->term($snapshot, $group, $name);
            }
        }
        return $terms;
    }

    /**
     * Having no value and having the declared one are the same. So are a null global and none, if the
     * call was given none, since `global $x` makes it null.
     */
    private function term(Snapshot $snapshot, string $group, int|string $name): mixed
    {
        [$expected, $unset] = [self::expected($this->observation, $group, $name), Tag::of(Tag::UNSET)];
        $value = self::read($group, (string) $name);
        if ($group === 'globals' && $this->isReference(self::given($this->observation, $group, $name))) {
            return $value === [] ? $unset : self::given($this->observation, $group, $name);
        }
        if ($group === 'globals' && self::given($this->observation, $group, $name) !== $unset) {
            return $value === [] ? $unset : $snapshot->term($value[0]);
        }
        if ($value === []) {
            return [$expected] === self::declared($group, (string) $name) ? $expected : $unset;
        }
        $isAsDeclared = $expected === $unset && $value === self::declared($group, (string) $name);
        return $isAsDeclared ? $unset : $snapshot->term($value[0]);
    }

    public function restore(): void
    {
        while (($item = array_pop($this->outer)) !== null) {
            self::write(...$item);
        }
    }

    /**
     * The items that the loaded code has at their given values anyway. They are left to the code,
     * so that an edit of their declaration shows.
     *
     * @return list<array{string, string}>
     */
    public static function asLoaded(Observation $observation): array
    {
        $found = [];
        foreach (array_intersect_key($observation->state, ['statics' => 1, 'constants' => 1]) as $group => $items) {
            foreach ($items as $name => $term) {
                $given = $term === Tag::of(Tag::UNSET) ? self::declared($group, (string) $name) : [$term];
                if (self::read($group, (string) $name) === $given) {
                    $found[] = [$group, (string) $name];
                }
            }
        }
        return $found;
    }

    private static function property(string $name): \ReflectionProperty
    {
        [$class, $property] = Classes::split($name);
        [$class, $property] = [Classes::named((string) $class), substr($property, 1)];
        return property_exists($class, $property) && ($found = new \ReflectionProperty($class, $property))->isStatic()
            ? $found
            : throw Unavailable::missing("the static property $name is not declared");
    }

    /**
     * @param list<mixed>|null $newValue
     * @return array<string, mixed>
     */
    private static function variable(string $name, ?array $newValue = null): array
    {
        [$class] = Classes::split((string) Classes::split($name)[0]);
        if ($class !== null) {
            Classes::named($class);
        }
        return Engine\variable($name, $newValue)
            ?? throw Unavailable::missing("the static variable $name is not declared");
    }

    /** @return list<mixed> */
    private static function declared(string $group, string $name): array
    {
        return match ($group) {
            'globals' => [null],
            'statics' => self::property($name)->hasDefaultValue() ? [self::property($name)->getDefaultValue()] : [],
            'variables' => array_values(array_intersect_key(self::variable($name), ['declared' => true])),
            'constants' => [],
        };
    }

    /** @return list<mixed> */
    private static function read(string $group, string $name): array
    {
        return match ($group) {
            'globals' => array_key_exists($name, $GLOBALS) ? [$GLOBALS[$name]] : [],
            'statics' => ($property = self::property($name))->isInitialized() ? [$property->getValue()] : [],
            'variables' => array_values(array_intersect_key(self::variable($name), ['current' => true])),
            'constants' => defined($name) ? [constant($name)] : [],
        };
    }

    /** @param list<mixed> $value */
    private static function write(string $group, string $name, array $value): void
    {
        if ($group === 'variables') {
            self::variable($name, $value);
        } elseif ($group === 'statics') {
            foreach ($value ?: self::declared($group, $name) as $it) {
                self::property($name)->setValue(null, $it);
            }
        } elseif ($group === 'constants') {
            Engine\undefine($name);
            array_map(static fn (mixed $it): bool => @define($name, $it), $value);
        } else {
            // Unsetting it first parts it from any reference.
            unset($GLOBALS[$name]);
            array_map(static fn (mixed $it): mixed => $GLOBALS[$name] = $it, $value);
        }
    }
}
