<?php

declare(strict_types=1);

namespace Asis\Source;

use Asis\Failures\Unavailable;
use Asis\Runtime\ProjectRoot;

/**
 * The closures, anonymous classes and declarations of one file, under the labels that the
 * extension gives them: OWNER#N and class@anonymous(OWNER#N), where N counts within the named
 * function or the file that holds them.
 */
final class Outline
{
    public const ANONYMOUS = 'class@anonymous(';

    /** @var list<string> Files that are taken to be missing. */
    public static array $offLimits = [];

    /** @var array<string, string> The source that a mutant or a recording gives a file. */
    public static array $mutated = [];

    /** @var array<string, ?self> */
    private static array $known = [];

    /** @var array<string, Snippet> Named functions, classes and constants, by kind and name. */
    public readonly array $declarations;

    /** @var array<string, Snippet> */
    private readonly array $snippets;

    /** @var array<int, list<string>> */
    private array $labelsByLine = [];

    private function __construct(string $file, string $source)
    {
        // Tokens are not kept: each is an object, which would slow every fork and every search for destructors.
        $parser = new OutlineParser($file, new Tokens($source));
        [$this->declarations, $this->snippets] = [$parser->declarations, $parser->snippets];
        foreach ($this->snippets as $label => $snippet) {
            $this->labelsByLine[$snippet->line][] = $label;
        }
    }

    public static function of(string $file): ?self
    {
        $file = ProjectRoot::asToday($file);
        $isThere = static fn (): bool => is_file($file) && !in_array($file, self::$offLimits, true);
        return self::$known[$file] ??= isset(self::$mutated[$file]) || $isThere()
            ? new self($file, self::$mutated[$file] ?? file_get_contents($file))
            : null;
    }

    /** @return list<string> The files that have been outlined. */
    public static function files(): array
    {
        return array_keys(array_filter(self::$known));
    }

    public static function snippet(string $label): Snippet
    {
        $owner = (string) preg_replace('/^(?:class@anonymous\()*(.*?)#\d+(?:\).*)?$/sD', '$1', $label);
        [$class] = Classes::split($owner);
        $file = match (true) {
            str_starts_with($owner, '/') => $owner,
            $class !== null => (new \ReflectionClass(Classes::named($class)))->getFileName(),
            default => function_exists($owner) ? (new \ReflectionFunction($owner))->getFileName() : '',
        };
        return self::of((string) $file)?->snippets[$label]
            ?? throw Unavailable::missing("the source of $label is not there");
    }

    /**
     * What is declared at a line: closures with these parameters, or anonymous classes for null.
     *
     * @param list<string>|null $parameters
     * @return list<string>
     */
    public function labelsAt(int $line, ?array $parameters): array
    {
        $fits = fn (string $label): bool => $this->snippets[$label]->parameters === $parameters;
        return array_values(array_filter($this->labelsByLine[$line] ?? [], $fits));
    }
}
