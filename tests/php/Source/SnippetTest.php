<?php

declare(strict_types=1);

namespace Asis\Tests\Source;

use Asis\Source\Classes;
use Asis\Source\VirtualFile;
use Asis\Tests\SourceFiles;
use Asis\Values\Closures;
use PHPUnit\Framework\TestCase;

/** Code that is cut out of a file runs as it would have there. */
final class SnippetTest extends TestCase
{
    use SourceFiles;

    public function testAClosureKeepsItsFileLineNamespaceAndImports(): void
    {
        $file = $this->file('<?php namespace First; use Old\Thing; namespace Shop; use Lib\{Thing, Other as Alias};
            exit;
            fn () => [__FILE__, __LINE__, Local::class, Thing::class, Alias::class, $rate];');
        $closure = Closures::make("$file#1", [], ['rate' => 20]);
        self::assertSame([$file, 3, 'Shop\Local', 'Lib\Thing', 'Lib\Other', 20], $closure());
        self::assertSame([["$file#1"], [], ['rate' => 20]], Closures::read($closure));
    }

    public function testAClosureKeepsItsFilesStrictness(): void
    {
        $make = fn (string $directive): \Closure
            => Closures::make($this->file("<?php declare($directive); fn (): int => '1';") . '#1', [], []);
        self::assertSame(1, $make('strict_types=0')());
        $this->expectException(\TypeError::class);
        $make('strict_types=1')();
    }

    public function testARenamedVariableIsBoundByItsPosition(): void
    {
        $file = $this->file('<?php function () use ($net, $tax) { return "$net $tax"; };');
        self::assertSame('1 2', Closures::make("$file#1", [], ['price' => 1, 'vat' => 2])());
    }

    public function testAnAnonymousClassIsDeclaredWithoutItsArgumentsOrConstructor(): void
    {
        $file = $this->load('<?php namespace Anonymous; function make() { return new class (
            undefined(),
        ) implements \Countable {
            public function __construct() { exit; }
            public function count(): int { return __LINE__; } }; }');
        $class = new \ReflectionClass(Classes::named('class@anonymous(Anonymous\make#1)'));
        self::assertSame([$file, 5], [$class->getFileName(), count($class->newInstanceWithoutConstructor())]);
        self::assertSame(['class@anonymous(Anonymous\make#1)'], Classes::labels($class->name));
    }

    public function testDeclarationsAreMadeWithoutRunningTheRestOfTheFile(): void
    {
        VirtualFile::runDeclarations($this->file('<?php namespace Declared; throw new \Exception();
            const RATE = 20; define("Declared\DERIVED", UNKNOWN);
            if (false) { function line() { return __LINE__; } }
            class Cart {}'));
        self::assertSame([20, 3], [constant('Declared\RATE'), 'Declared\line'()]);
        self::assertSame([true, false], [class_exists('Declared\Cart'), defined('Declared\DERIVED')]);
    }
}
