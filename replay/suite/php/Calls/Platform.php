<?php

declare(strict_types=1);

namespace Asis\Calls;

use Asis\Engine;
use Asis\Fixtures\Observation;
use Asis\Runtime\ProjectRoot;

/** Makes this PHP pass for the recorded one: its version, its extensions and what its server lacked. */
final class Platform
{
    /** Replay itself needs these. */
    private const NEEDED = ['asis', 'tokenizer'];

    private const OF_COMMAND_LINE = [
        'function' => ['dl', 'cli_get_process_title', 'cli_set_process_title'],
        'constant' => ['STDIN', 'STDOUT', 'STDERR'],
    ];

    /** These come with the program that runs PHP, and replay stands in for them. */
    private const OF_SERVERS = ['cgi-fcgi', 'cli_server', 'apache2handler', 'litespeed'];

    /** @var array<string, string>|null Versions by name. */
    private readonly ?array $extensions;

    /** Null if it is unknown, or too far from this PHP's to be pretended. */
    private readonly ?string $version;

    public function __construct(private readonly Observation $observation)
    {
        $this->extensions = $observation->php['extensions'] ?? null;
        $version = $observation->php['version'] ?? '';
        $this->version = str_starts_with($version, PHP_MAJOR_VERSION . '.' . PHP_MINOR_VERSION . '.') ? $version : null;
    }

    public function enter(): void
    {
        if ($this->observation->php === []) {
            return;
        }
        foreach (array_diff($this->surplus(), self::NEEDED) as $name) {
            Engine\hide('extension', $name);
        }
        if ($this->observation->sapi === null) {
            return;
        }
        foreach ($this->observation->sapi === 'cli' ? [] : self::OF_COMMAND_LINE as $kind => $names) {
            array_map(static fn (string $name) => Engine\hide($kind, $name), $names);
        }
        $disabled = strtolower($this->observation->settings['disable_functions'] ?? '');
        foreach (preg_split('/[ ,]+/', $disabled, flags: PREG_SPLIT_NO_EMPTY) as $name) {
            Engine\hide('function', $name);
        }
        if (preg_match('/^\d+\.\d+\.(\d+)(.*)$/sD', $this->version ?? '', $parts)) {
            Engine\redefine('PHP_VERSION', $this->version);
            Engine\redefine('PHP_VERSION_ID', PHP_MAJOR_VERSION * 10_000 + PHP_MINOR_VERSION * 100 + (int) $parts[1]);
            Engine\redefine('PHP_RELEASE_VERSION', (int) $parts[1]);
            Engine\redefine('PHP_EXTRA_VERSION', $parts[2]);
        }
    }

    public function leave(): void
    {
        if ($this->observation->php !== []) {
            Engine\unhide();
        }
    }

    /** @return list<string> In lower case, the extensions that only this PHP has. */
    private function surplus(): array
    {
        $loaded = array_change_key_case(array_flip(get_loaded_extensions()));
        return array_keys(array_diff_key($loaded, array_change_key_case($this->extensions ?? $loaded)));
    }

    /** @return array<string, int>|null As keys, those that compiling may raise. Null is all, as without opcache. */
    public function diagnostics(): ?array
    {
        $php = $this->observation->php;
        // Not through filter_var(), which is hidden if the recorded PHP lacked it.
        $isOn = static fn (string $name): bool
            => in_array(strtolower($php['settings'][$name] ?? ''), ['1', 'on', 'yes', 'true'], true);
        $isCached = $isOn('opcache.enable') && ($this->observation->sapi !== 'cli' || $isOn('opcache.enable_cli'));
        return $isCached ? array_flip(array_map(ProjectRoot::asToday(...), $php['diagnostics'] ?? [])) : null;
    }

    /** Null lets the built-in run. */
    public function answer(string $builtin, mixed $argument): mixed
    {
        if ($this->extensions === null) {
            return null;
        }
        $versions = array_change_key_case($this->extensions);
        $version = is_string($argument) ? $versions[strtolower($argument)] ?? false : null;
        return match ($builtin) {
            'extension_loaded' => $version === null ? null : $version !== false,
            'phpversion' => $argument === null ? $this->version : ($version === '' ? false : $version),
            'get_loaded_extensions' => $argument ? null : array_keys($this->extensions),
        };
    }

    /** @return list<string> What the recorded PHP had, and this one cannot pretend to have. */
    public function differences(): array
    {
        $recorded = $this->observation->php['version'] ?? null;
        $isAbsent = static fn (string $name): bool => !extension_loaded($name);
        $absent = array_filter(array_diff(array_keys($this->extensions ?? []), self::OF_SERVERS), $isAbsent);
        return array_values(array_filter([
            $recorded !== null && $this->version === null ? "it ran on PHP $recorded, and this is " . PHP_VERSION : '',
            $absent === [] ? '' : 'its PHP had ' . implode(', ', $absent) . ', which this one lacks',
        ]));
    }
}
