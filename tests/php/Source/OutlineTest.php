<?php

declare(strict_types=1);

namespace Asis\Tests\Source;

use Asis\Source\Outline;
use Asis\Tests\SourceFiles;
use PHPUnit\Framework\TestCase;

/** What an outline finds in a file, and the labels that it gives. None of these files runs. */
final class OutlineTest extends TestCase
{
    use SourceFiles;

    /**
     * @param list<string>|null $parameters Null asks for anonymous classes.
     * @return array<int, string> By line, with FILE for the file's path.
     */
    private function labels(string $source, ?array $parameters = []): array
    {
        $outline = Outline::of($file = $this->file($source));
        $labels = [];
        foreach (range(1, substr_count($source, "\n") + 1) as $line) {
            $labels[$line] = str_replace($file, 'FILE', implode(' ', $outline->labelsAt($line, $parameters)));
        }
        return array_filter($labels);
    }

    /** @return array<string, string> */
    private function declarations(string $source): array
    {
        $found = Outline::of($this->file($source))->declarations;
        return array_combine(array_keys($found), array_column($found, 'code'));
    }

    public function testClosuresAreCountedWithinTheirNamedFunctionOrFile(): void
    {
        $source = '<?php namespace Shop; $a = fn () => 1;
            function price() { return function () {
                return fn () => 1; }; }
            class Cart { function &list() { return static function &() {}; }
                function add() { function inner() { return fn () => 1; } return fn () => 2; } }
            $b = function () {};';
        self::assertSame([
            1 => 'FILE#1',
            2 => 'Shop\price#1',
            3 => 'Shop\price#2',
            4 => 'Shop\Cart::list#1',
            5 => 'Shop\inner#1 Shop\Cart::add#1',
            6 => 'FILE#2',
        ], $this->labels($source));
    }

    public function testClosuresOnOneLineAreToldApartByTheirParameters(): void
    {
        $source = '<?php function f() { return [fn ($a) => 1, fn (array $b = [1, 2], &...$c) => 2, fn ($a) => 3]; }';
        self::assertSame([1 => 'f#1 f#3'], $this->labels($source, ['a']));
        self::assertSame([1 => 'f#2'], $this->labels($source, ['b', 'c']));
    }

    public function testAnonymousClassesAreCountedApartFromClosures(): void
    {
        $source = '<?php function f() { $a = fn () => 1;
            return new class (fn () => 2) extends Base {
                function m() { return [fn () => 3, new class {}]; } }; }';
        self::assertSame([2 => 'class@anonymous(f#1)', 3 => 'class@anonymous(f#2)'], $this->labels($source, null));
        self::assertSame([1 => 'f#1', 2 => 'f#2', 3 => 'class@anonymous(f#1)::m#1'], $this->labels($source));
    }

    public function testEachNamespaceOfAFileNamesItsOwn(): void
    {
        $source = '<?php namespace A\B { function f() { fn () => 1; } }
            namespace { function f() { fn () => 1; } }';
        self::assertSame([1 => 'A\B\f#1', 2 => 'f#1'], $this->labels($source));
    }

    public function testKeywordsThatDeclareNothingAreIgnored(): void
    {
        $source = '<?php use function A\b; use const A\C;
            interface I { function fn(); } enum E { case Function; const FN = 1; }
            function f($o) { /* fn () => 1 */ $o->function(fn: I::class); echo "function () {$o->fn} {";
                return fn () => 1; }';
        self::assertSame([4 => 'f#1'], $this->labels($source));
        self::assertSame(['class I', 'class E', 'function f'], array_keys($this->declarations($source)));
    }

    public function testAnArrowFunctionEndsWhereItsExpressionDoes(): void
    {
        $places = [
            'fn () => $a ? 1 : 2' => '$x ? %s : 3;',
            'fn () => $a ?: [1, 2]' => 'f(%s, 3);',
            'fn (): ?int => fn (): ?int => 1' => '$x ? %s : 3;',
            'fn () => function (): ?int { return 1; }' => '[%s];',
            'static fn () => match (1) { 1, 2 => "{$a}" }' => '%s ?> text',
        ];
        foreach ($places as $code => $place) {
            self::assertSame($code, Outline::snippet($this->file('<?php ' . sprintf($place, $code)) . '#1')->code);
        }
    }

    public function testAClosureBindsWhatItUsesOrMentions(): void
    {
        $file = $this->file('<?php function ($a) use ($b, &$c) { $d; }; fn ($a) => $a + $b + $this->c + A::$d + $b;');
        self::assertSame(['b', 'c'], Outline::snippet("$file#1")->variables);
        self::assertSame(['b'], Outline::snippet("$file#2")->variables);
    }

    public function testConditionalDeclarationsAreFoundAndTheFirstWins(): void
    {
        $source = '<?php if (!function_exists("f")) { function f() { return 1; } } else { function f() { return 2; } }
            if (true): #[A([1])] final readonly class K {} endif;
            function outer() { class Inner {} function inner() {} }';
        $found = $this->declarations($source);
        self::assertSame(['function f', 'class K', 'function outer'], array_keys($found));
        self::assertSame('function f() { return 1; }', $found['function f']);
        self::assertSame('#[A([1])] final readonly class K {}', $found['class K']);
    }

    public function testOnlyConstantsThatNeedNoCodeAreKept(): void
    {
        $source = '<?php namespace N; const A = [1]; DEFINE("B", A); define("C", getenv("C")); define("D", $d);
            class K { const E = 1; } function f() { define("F", 1); }';
        self::assertSame(
            ['constant N\A' => 'const A = [1];', 'constant B' => 'DEFINE("B", A);'],
            array_diff_key($this->declarations($source), ['class N\K' => 1, 'function N\f' => 1]),
        );
    }

    public function testATemplateIsReadAcrossItsTags(): void
    {
        $source = "<p>function a() {}</p>\n<?= array_map(fn () => 1, []) ?>\n<?php function row() { ?>}<?php } ?>";
        self::assertSame([2 => 'FILE#1'], $this->labels($source));
        self::assertSame(['function row' => 'function row() { ?>}<?php }'], $this->declarations($source));
    }

    public function testShortTagsAreCodeJustWherePhpTakesThemForCode(): void
    {
        $script = 'require $argv[1]; echo count(Asis\Source\Outline::of($argv[2])->declarations);';
        $files = [dirname(__DIR__, 3) . '/replay/suite/php/autoload.php', $this->file('<? function f() {} ?>')];
        foreach (['0', '1'] as $isOn) {
            $command = [PHP_BINARY, '-d', "short_open_tag=$isOn", '-r', $script, ...$files];
            self::assertSame($isOn, exec(implode(' ', array_map(escapeshellarg(...), $command))));
        }
    }

    public function testLatin1AndWindowsLineEndsAreKept(): void
    {
        $source = "<?php\r\n// \xe9\r\nfunction caf\xe9() {\r\nreturn fn () => '\xff'; }";
        self::assertSame([4 => "caf\xe9#1"], $this->labels($source));
        self::assertSame(["function caf\xe9" => strstr($source, 'function')], $this->declarations($source));
    }

    public function testEachHookIsAFunctionOfItsOwnWherePhpHasHooks(): void
    {
        $source = '<?php class K { public $plain = [1], $other;
            public int $net { get => (fn () => 1)();
                set (int $it) { (fn () => 2)(); } }
            function __construct(public int $tax { get => (fn () => 3)(); }) {
                fn () => 4; } }';
        if (PHP_VERSION_ID < 80400) {
            $this->expectException(\ParseError::class);
        }
        self::assertSame(
            [2 => 'K::$net.get#1', 3 => 'K::$net.set#1', 4 => 'K::$tax.get#1', 5 => 'K::__construct#1'],
            $this->labels($source),
        );
    }

    public function testAMutantsSourceTakesThePlaceOfTheFiles(): void
    {
        $file = $this->file('<?php fn () => 1;');
        Outline::$mutated[$file] = '<?php fn () => 2;';
        self::assertSame('fn () => 2', Outline::snippet("$file#1")->code);
    }

    public function testAFileThatIsGoneOrOffLimitsHasNoOutline(): void
    {
        Outline::$offLimits[] = $file = $this->file('<?php function f() {}');
        self::assertSame([null, null], [Outline::of($file), Outline::of("$file.gone")]);
    }
}
