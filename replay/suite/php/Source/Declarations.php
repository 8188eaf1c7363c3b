<?php

declare(strict_types=1);

namespace Asis\Source;

/** An autoloader for classes that have none. It declares them, and runs none of their files' other statements. */
final class Declarations
{
    /** @var array<string, array<string, string>>|null Files, by the last part of a class's name in lower case. */
    private ?array $files = null;

    /** @param list<string> $skipped The folders below the root in which it does not look. */
    public function __construct(private readonly string $root, private readonly array $skipped)
    {
    }

    public function __invoke(string $class): void
    {
        $this->files ??= $this->index();
        foreach ($this->files[strtolower(basename(strtr($class, '\\', '/')))] ?? [] as $file) {
            $declared = array_change_key_case(Outline::of($file)->declarations);
            if (isset($declared['class ' . strtolower($class)])) {
                VirtualFile::runDeclarations($file);
                return;
            }
        }
    }

    /** @return array<string, array<string, string>> */
    private function index(): array
    {
        $isWanted = fn (\SplFileInfo $it): bool => $it->isDir()
            ? !str_starts_with($it->getFilename(), '.') && !in_array("$it", $this->skipped, true) && $it->isReadable()
            : $it->getExtension() === 'php' && $it->isReadable();
        $all = new \RecursiveDirectoryIterator($this->root, \FilesystemIterator::SKIP_DOTS);
        $files = [];
        foreach (new \RecursiveIteratorIterator(new \RecursiveCallbackFilterIterator($all, $isWanted)) as $file) {
            $source = $file->isFile() ? file_get_contents("$file") : '';
            preg_match_all('/\b(?:class|interface|trait|enum)\s+(?=([\w\x80-\xff]+))/i', $source, $found);
            foreach ($found[1] as $name) {
                $files[strtolower($name)]["$file"] = "$file";
            }
        }
        return $files;
    }
}
