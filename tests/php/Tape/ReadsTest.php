<?php

declare(strict_types=1);

namespace Asis\Tests\Tape;

/** Reads are found by their arguments, between the same two effects. The clock is freer. */
final class ReadsTest extends TapeTestCase
{
    /** @return array<string, mixed> */
    private static function filesize(string $path, int $size): array
    {
        return ['read' => 'filesize', 'input' => [$path], 'output' => $size];
    }

    /** @return list<mixed> */
    private function sizes(string ...$paths): array
    {
        return array_map(fn (string $path): mixed => $this->call(self::READ, 'filesize', [$path]), $paths);
    }

    public function testReadsMayBeReorderedRepeatedOrLeftOut(): void
    {
        $this->play([self::filesize('a', 1), self::filesize('b', 2), self::filesize('c', 3)]);
        self::assertSame([2, 1, 2], $this->sizes('b', 'a', 'b'));
        self::assertNull($this->departure());
    }

    public function testRepeatsGetTheirAnswersInTurnAndThenTheLast(): void
    {
        $this->play([self::filesize('a', 1), self::filesize('b', 9), self::filesize('a', 2)]);
        self::assertSame([1, 2, 2], $this->sizes('a', 'a', 'a'));
    }

    public function testAReadDoesNotMovePastAnEffect(): void
    {
        $this->play([self::filesize('a', 1), self::filesize('early', 5), self::unlink('a'), self::filesize('a', 0)]);
        self::assertSame([1, 1], $this->sizes('a', 'a'));
        $this->call(self::EFFECT, 'unlink', ['a']);
        self::assertSame([0, self::STOPPED], $this->sizes('a', 'early'));
    }

    public function testAnUnknownReadIsShownBesideTheOneMostLikeIt(): void
    {
        $this->play([self::filesize('var/a', 1), self::filesize('etc/rates.csv', 2), self::unlink('etc/rates.txt')]);
        self::assertSame([self::STOPPED], $this->sizes('etc/rates.txt'));
        self::assertSame(['filesize("etc/rates.csv")', 'filesize("etc/rates.txt")'], $this->departure());
    }

    public function testAHarmlessBuiltInThatIsNotOnTheTapeIsNoDeparture(): void
    {
        $this->play([self::filesize('a', 1)]);
        self::assertNull($this->tape->answer('memory_get_usage', self::READ, null, [], [], true));
        self::assertNull($this->departure());
    }

    public function testReadsWithSecretsPairOffInOrder(): void
    {
        $state = ['standIns' => ['qqqq', 'zzzz']];
        $this->play([self::filesize('qqqq', 1), self::filesize('zzzz', 2)], ['state' => $state]);
        self::assertSame([1, 2, 1, self::STOPPED], $this->sizes('one', 'two', 'one', 'three'));
    }

    public function testAReadingOfTheClockMayMovePastAnEffectInEitherDirection(): void
    {
        $time = static fn (int $now): array => ['read' => 'time', 'output' => $now];
        $this->play([self::unlink('a'), $time(100), self::unlink('b'), $time(200), self::unlink('c')]);
        $times = [$this->call(self::READ, 'time')];
        foreach (['a', 'b', 'c'] as $path) {
            $this->call(self::EFFECT, 'unlink', [$path]);
            $times[] = $this->call(self::READ, 'time');
        }
        self::assertSame([100, 100, 200, 200], $times);
    }

    public function testTheClockAnswersInFormsThatWereNotRecorded(): void
    {
        $this->play([['read' => 'microtime', 'output' => '0.25000000 86400']]);
        self::assertSame(86400, $this->call(self::READ, 'time'));
        self::assertSame(86400.25, $this->call(self::READ, 'microtime', [true]));
        self::assertSame('1970-01-02', $this->call(self::READ, 'gmdate', ['Y-m-d']));
        $date = (new \ReflectionClass(\DateTime::class))->newInstanceWithoutConstructor();
        $arguments = ['now', new \DateTimeZone('+01:00')];
        $this->tape->answer('DateTime::__construct', self::READ, $date, $arguments, [], false);
        self::assertSame('01-02 01:00:00.250', $date->format('m-d H:i:s.v'));
        self::assertNull($this->departure());
    }

    public function testAClockThatWasNeverReadHasNoAnswer(): void
    {
        $this->play([self::filesize('a', 1)]);
        self::assertSame(self::STOPPED, $this->call(self::READ, 'time'));
    }

    public function testAHashIsAnsweredAtAnyTimeOrElseComputed(): void
    {
        $this->play([self::unlink('a'), ['hash' => 'md5', 'input' => ['a'], 'output' => 'taped']]);
        self::assertSame('taped', $this->call(self::HASH, 'md5', ['a']));
        self::assertNull($this->tape->answer('md5', self::HASH, null, ['b'], [], true));
        self::assertNull($this->departure(ranToItsEnd: false));
    }

    public function testARequestsEnvironmentAnswersUnlessItsValueIsNotStored(): void
    {
        $php = ['environment' => ['LANG' => 'de', 'TOKEN' => null]];
        $this->play([], ['sapi' => 'cli', 'state' => ['php' => $php]]);
        self::assertSame('de', $this->call(self::READ, 'getenv', ['LANG']));
        self::assertFalse($this->call(self::READ, 'getenv', ['PATH']));
        self::assertSame(self::STOPPED, $this->call(self::READ, 'getenv', ['TOKEN']));
        self::assertSame(['it was set, but its value is not stored', 'getenv("TOKEN")'], $this->departure());
    }
}
