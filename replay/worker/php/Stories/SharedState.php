<?php

declare(strict_types=1);

namespace Asis\Worker\Stories;

use Asis\Calls\Variables;
use Asis\Runtime\ProjectRoot;
use Asis\Runtime\Settings;

/** Watches the globals, static properties, constants and settings that both a driver and the project may use. */
final class SharedState
{
    /** @var array<string, true> The last words of the names of all that the driver has set for the project. */
    public array $givenNames = [];

    /** @var array<string, true> The globals that the project's source names. */
    private array $ofProject = [];

    /** @var array<string, array<string, mixed>> By group and name, as they were last seen. */
    private array $seen = ['globals' => [], 'statics' => [], 'constants' => [], 'ini' => []];

    /** @var array<string, string> */
    private array $firstSettings;

    /** @var array<string, string> By the name in the driver's source. */
    private array $statics = [];

    private int $classes = 0;

    /** @param list<string> $files The project's, which may run. */
    public function __construct(private readonly Driver $driver, array $files)
    {
        foreach (array_filter(array_map(ProjectRoot::path(...), $files), is_file(...)) as $file) {
            $pattern = '/\bglobal\s[^;]+|\$GLOBALS\[\s*.\w+|\$_[A-Z]+\b|^\S.*/m';
            preg_match_all($pattern, file_get_contents($file), $places);
            preg_match_all('/(?|\$GLOBALS\[\s*.(\w+)|\$(\w+))/', implode(' ', $places[0]), $names);
            $this->ofProject += array_fill_keys($names[1], true);
        }
    }

    /** As the driver starts. */
    public function start(): void
    {
        $this->changes();
        $this->firstSettings = $this->seen['ini'];
    }

    /** @return array<string, array<string, mixed>> What the driver has set for the project since the last step. */
    public function given(): array
    {
        $changes = $this->changes();
        $changes['globals'] = array_intersect_key($changes['globals'], $this->ofProject);
        foreach (array_keys($changes['globals'] + $changes['statics'] + $changes['constants']) as $name) {
            $this->givenNames[preg_replace('/.*[$\\\\]/', '', (string) $name)] = true;
        }
        return array_filter($changes);
    }

    /** @return array<string, array<string, mixed>> What the step has changed of that which the driver reads. */
    public function left(bool $isOfFile = false): array
    {
        ['globals' => $globals, 'statics' => $statics] = $this->changes();
        $read = array_flip(array_intersect_key($this->statics, $this->driver->reads));
        return array_filter([
            'globals' => array_intersect_key($globals, $this->driver->reads, $isOfFile ? $globals : $this->ofProject),
            'statics' => array_intersect_key($statics, $read),
        ]);
    }

    /** @return array<string, string> The settings that are not as the driver found them. */
    public function settings(): array
    {
        $now = $this->seen['ini'];
        return $now === $this->firstSettings ? [] : array_diff_assoc($now, $this->firstSettings);
    }

    /** @return array<string, array<string, mixed>> */
    private function changes(): array
    {
        $now = ['globals' => [], 'statics' => [], 'constants' => [], 'ini' => Settings::current()];
        $now['constants'] = $this->driver->definesConstants ? get_defined_constants(true)['user'] ?? [] : [];
        $watched = ['globals' => array_keys($this->driver->mentions['globals']), 'statics' => $this->statics()];
        foreach ($watched as $group => $names) {
            foreach ($names as $name) {
                foreach (Variables::read($group, (string) $name) as $value) {
                    $now[$group][$name] = $value;
                }
            }
        }
        $changes = [];
        foreach ($now as $group => $values) {
            $isNew = fn (mixed $value, int|string $name): bool => !array_key_exists($name, $this->seen[$group])
                || ($this->seen[$group][$name] !== $value && !(is_float($value) && is_nan($value)));
            $isSame = $values === $this->seen[$group];
            $changes[$group] = $isSame ? [] : array_filter($values, $isNew, ARRAY_FILTER_USE_BOTH);
        }
        $this->seen = $now;
        return $changes;
    }

    /** @return list<string> The static properties that the driver names, of the classes that are loaded. */
    private function statics(): array
    {
        $named = array_diff_key($this->driver->mentions['statics'], $this->statics);
        $classes = $named === [] ? [] : get_declared_classes();
        foreach (count($classes) === $this->classes ? [] : $classes as $class) {
            foreach (array_keys($named) as $name) {
                if (str_ends_with("\\$class", '\\' . strstr($name, '::', true))) {
                    $this->learnDefault($this->statics[$name] = $class . strstr($name, '::'));
                }
            }
        }
        $this->classes = count($classes);
        return array_values($this->statics);
    }

    private function learnDefault(string $name): void
    {
        [$class, $property] = explode('::$', $name);
        if (property_exists($class, $property)) {
            $this->seen['statics'][$name] = (new \ReflectionProperty($class, $property))->getDefaultValue();
        }
    }
}
