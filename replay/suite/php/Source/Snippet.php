<?php

declare(strict_types=1);

namespace Asis\Source;

/** A piece of source that can be compiled apart from its file, under the same names and lines. */
final class Snippet
{
    /**
     * @param string $preamble Its namespace and imports, on one line.
     * @param list<string>|null $parameters A closure's; null for anything else.
     * @param list<string> $variables What a closure binds.
     */
    public function __construct(
        public readonly string $file,
        public readonly int $line,
        public readonly bool $isStrict,
        public readonly string $preamble,
        public readonly string $code,
        public readonly ?array $parameters = null,
        public readonly array $variables = [],
    ) {
    }

    public function opening(): string
    {
        return $this->isStrict ? '<?php declare(strict_types=1); ' : '<?php ';
    }

    /** A whole file in which `$statements` start at this snippet's line. */
    public function standalone(string $statements): string
    {
        return $this->opening() . $this->preamble . str_repeat("\n", $this->line - 1) . $statements . ' }';
    }
}
