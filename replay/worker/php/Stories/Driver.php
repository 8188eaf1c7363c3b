<?php

declare(strict_types=1);

namespace Asis\Worker\Stories;

use Asis\Runtime\ProjectRoot;
use Asis\Source\Classes;
use Asis\Source\Outline;
use Asis\Source\Snippet;
use Asis\Values\Closures;
use Asis\Values\Node;
use Asis\Values\Untraced;

/** The code that drives the project and that no test may need: which files it is in, and pieces of their source. */
final class Driver
{
    /** The label of a closure whose source a story carries. */
    private const CLOSURE = 'driver';

    /** @var array<string, string> Texts by today's path. */
    private array $files = [];

    /** @var array<string, true> */
    private readonly array $loadable;

    /** @var array<string, true> */
    private readonly array $autoloaded;

    /** @var array<string, array{string, Snippet}> Its functions and classes by short name, in lower case. */
    private array $declarations = [];

    /** @var array{globals: array<string, true>, statics: array<string, true>} What its source names. */
    public array $mentions = ['globals' => [], 'statics' => []];

    /** @var array<string, true> Those of them that it does not only assign to. */
    public array $reads = [];

    public bool $definesConstants = false;

    /**
     * @param list<string> $loadable The files that hold traced code, or that a suite loads.
     * @param list<string> $autoloaded
     */
    public function __construct(string $script, string $source, array $loadable, array $autoloaded)
    {
        $paths = static fn (array $files): array => array_fill_keys(array_map(ProjectRoot::path(...), $files), true);
        [$this->loadable, $this->autoloaded] = [$paths($loadable), $paths($autoloaded)];
        $this->add(ProjectRoot::path($script), $source);
    }

    public function has(string $file): bool
    {
        return isset($this->files[ProjectRoot::asToday($file)]);
    }

    /** For a file that the driver has included: whether a story should load it too. If not, it may be more of the driver. */
    public function loads(string $file): bool
    {
        $file = ProjectRoot::asToday($file);
        if (isset($this->files[$file]) || isset($this->autoloaded[$file])) {
            return false;
        }
        $isBeside = str_starts_with($file, dirname(array_key_first($this->files)) . '/');
        $isOwn = ($isBeside || str_starts_with($file, ProjectRoot::$today . '/')) && !str_contains($file, '/vendor/');
        if (!isset($this->loadable[$file]) && $isOwn && is_file($file)) {
            $this->add($file, file_get_contents($file));
        }
        return isset($this->loadable[$file]);
    }

    /** Whether the code of this file is the project's. */
    public function drives(string $file): bool
    {
        $file = ProjectRoot::asToday($file);
        return !isset($this->files[$file]) && !str_starts_with($file, dirname(__DIR__, 2) . '/')
            && Untraced::isTraced(preg_replace('/\(\d+\) : eval.*/s', '', $file));
    }

    private function add(string $file, string $source): void
    {
        $this->files[$file] = Outline::$mutated[$file] = $source;
        foreach (Outline::of($file)->declarations as $key => $snippet) {
            [$kind, $name] = explode(' ', $key, 2);
            if ($kind !== 'constant') {
                $this->declarations[strtolower(substr(strrchr("\\$name", '\\'), 1))] = [$name, $snippet];
            }
        }
        preg_match_all('/(?|\$GLOBALS\[.(\w+)|\$(\w+))/', $source, $variables);
        $this->mentions['globals'] += array_fill_keys(array_diff($variables[1], ['GLOBALS', 'this']), true);
        preg_match_all('/(?|\$GLOBALS\[.(\w+).\]|(\w+::\$\w++)|\$(\w++))(?!\s*=[^=>])/', $source, $read);
        $this->reads += array_fill_keys($read[1], true);
        $this->definesConstants = $this->definesConstants || preg_match('/\bdefine\s*\(|\bconst\s/i', $source);
        preg_match_all('/(\w+::\$\w+)/', $source, $statics);
        $this->mentions['statics'] += array_fill_keys($statics[1], true);
    }

    /** A closure that it has made, with live values. Null if its source is not known. */
    public function closure(\Closure $closure): ?Node
    {
        $function = new \ReflectionFunction($closure);
        if ($function->isAnonymous() && !$this->has((string) $function->getFileName())) {
            return null;
        }
        [$labels, $state, $variables] = Closures::read($closure);
        if (!$function->isAnonymous()) {
            return new Node(Node::CLOSURE, $labels[0], $state);
        }
        $binds = static fn (Snippet $it): bool => array_diff(array_keys($variables), $it->variables) === [];
        if (($snippet = current(array_filter(array_map(Outline::snippet(...), $labels), $binds))) === false) {
            return null;
        }
        $state = preg_match('/\$this\b|\b(self|static|parent)::/i', $snippet->code) ? $state : [];
        $carried = array_filter(['source' => $snippet->code, 'preamble' => self::preamble($snippet)]);
        return new Node(Node::CLOSURE, self::CLOSURE, $carried + array_diff_key($state, ['statics' => true]));
    }

    /**
     * The source of those of its functions and classes that these name, and that those name in turn, parents first.
     *
     * @param list<string> $names Of classes and callables.
     * @param list<string> $code
     * @return array<string, string>
     */
    public function declarations(array $names, array $code): array
    {
        $found = [];
        foreach ($names as $name) {
            $label = str_ends_with($name, ')') ? $name : Classes::split($name)[0] ?? $name;
            if (!str_starts_with($label, Outline::ANONYMOUS)) {
                $this->carry(substr(strrchr("\\$label", '\\'), 1), $found);
            } elseif ($this->has(($snippet = Outline::snippet($label))->file)) {
                $this->carryAllIn($snippet->code, $found);
                $found[$label] = ltrim(self::preamble($snippet) . " try { $snippet->code; } catch (\\Exception) {}");
            }
        }
        foreach ($code as $source) {
            $this->carryAllIn($source, $found);
        }
        return $found;
    }

    /** @param array<string, ?string> $found */
    private function carryAllIn(string $code, array &$found): void
    {
        preg_match_all('/(?<![\w$>])\w+/', $code, $words);
        foreach ($words[0] as $word) {
            $this->carry($word, $found);
        }
    }

    /** @param array<string, ?string> $found */
    private function carry(string $word, array &$found): void
    {
        [$name, $snippet] = $this->declarations[strtolower($word)] ?? [null, null];
        if ($name === null || array_key_exists($name, $found)) {
            return;
        }
        // What its head names must be declared before it, and what its body names may come after.
        $found[$name] = null;
        $this->carryAllIn(strstr($snippet->code, '{', true), $found);
        unset($found[$name]);
        $found[$name] = ltrim(self::preamble($snippet) . " $snippet->code");
        $this->carryAllIn($snippet->code, $found);
    }

    private static function preamble(Snippet $snippet): string
    {
        [$namespace, $imports] = explode(' { ', substr($snippet->preamble, strlen('namespace ')), 2);
        $strictness = $snippet->isStrict ? 'declare(strict_types=1); ' : '';
        return rtrim($strictness . ($namespace === '' ? '' : "namespace $namespace; ") . $imports);
    }
}
