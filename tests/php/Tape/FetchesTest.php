<?php

declare(strict_types=1);

namespace Asis\Tests\Tape;

/** Fetches keep their order within one handle only. */
final class FetchesTest extends TapeTestCase
{
    /** @return array<string, mixed> */
    private static function line(int $handle, string $line): array
    {
        return ['fetch' => 'fgets', 'input' => [self::stream($handle)], 'output' => $line];
    }

    /** @return resource */
    private function open(string $path): mixed
    {
        return $this->call(self::EFFECT, 'fopen', [$path, 'r+']);
    }

    /** @return list<mixed> */
    private function lines(mixed ...$streams): array
    {
        return array_map(fn (mixed $stream): mixed => $this->call(self::FETCH, 'fgets', [$stream]), $streams);
    }

    public function testTwoStreamsMayBeReadInAnotherInterleaving(): void
    {
        $lines = [self::line(1, 'a1'), self::line(1, 'a2'), self::line(2, 'b1'), self::line(2, 'b2')];
        $this->play([self::fopen('a', 1), self::fopen('b', 2), ...$lines]);
        [$a, $b] = [$this->open('a'), $this->open('b')];
        self::assertSame(['b1', 'a1', 'b2', 'a2'], $this->lines($b, $a, $b, $a));
        self::assertNull($this->departure());
        self::assertSame([self::STOPPED], $this->lines($a));
    }

    public function testAFetchOfAnotherFormIsShownBesideTheOneThatWasDue(): void
    {
        $this->play([self::fopen('a', 1), self::line(1, 'a1')]);
        self::assertSame(self::STOPPED, $this->call(self::FETCH, 'fgets', [$this->open('a'), 10]));
        self::assertSame(['fgets(#1)', 'fgets(#1, 10)'], $this->departure());
    }

    public function testTheCodeMayStopEarlyUnlessItHandsTheStreamOn(): void
    {
        $tape = [self::fopen('a', 1), self::line(1, 'a1')];
        $this->play($tape);
        $this->open('a');
        self::assertNull($this->departure());
        $this->play($tape, ['output' => self::stream(1)]);
        $this->open('a');
        self::assertSame(['fgets(#1)', 'no such call'], $this->departure());
    }

    public function testAWriteKeepsItsPlaceAmongTheFetchesOfItsStream(): void
    {
        $write = ['effect' => 'fwrite', 'input' => [self::stream(1), 'x'], 'output' => 1];
        $tape = [self::fopen('a', 1), self::line(1, 'a1'), $write, self::line(1, 'a2')];
        $writeAfter = function (int $lines) use ($tape): mixed {
            $this->play($tape);
            $stream = $this->open('a');
            $this->lines(...array_fill(0, $lines, $stream));
            return $this->call(self::EFFECT, 'fwrite', [$stream, 'x']);
        };
        self::assertSame(1, $writeAfter(1));
        self::assertSame([self::STOPPED, ['fgets(#1)', 'fwrite(#1, "x")']], [$writeAfter(0), $this->departure()]);
        self::assertSame(self::STOPPED, $writeAfter(2));
        self::assertSame('fwrite(#1, "x") at another position', $this->departure()[0]);
    }

    public function testAReadOfAStreamIsAnsweredForItsPosition(): void
    {
        $eof = static fn (bool $is): array => ['read' => 'feof', 'input' => [self::stream(1)], 'output' => $is];
        $this->play([self::fopen('a', 1), $eof(false), self::line(1, 'a1'), $eof(true)]);
        $stream = $this->open('a');
        $isAtEnd = fn (): mixed => $this->call(self::READ, 'feof', [$stream]);
        self::assertSame([false, false, ['a1'], true], [$isAtEnd(), $isAtEnd(), $this->lines($stream), $isAtEnd()]);
    }

    public function testANumberThatIsUsedAgainIsANewStream(): void
    {
        $this->play([self::fopen('a', 1), self::line(1, 'a1'), self::fopen('b', 1), self::line(1, 'b1')]);
        [$a, $b] = [$this->open('a'), $this->open('b')];
        self::assertNotSame($a, $b);
        self::assertSame(['b1'], $this->lines($b));
    }
}
