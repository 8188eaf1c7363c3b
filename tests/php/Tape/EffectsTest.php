<?php

declare(strict_types=1);

namespace Asis\Tests\Tape;

use Asis\Runtime\Sinks;

/** Effects must all come, in order, with all that goes into them. */
final class EffectsTest extends TapeTestCase
{
    public function testEffectsInOrderGetTheirAnswers(): void
    {
        $this->play([self::unlink('a'), ['output' => false] + self::unlink('a')]);
        self::assertTrue($this->call(self::EFFECT, 'unlink', ['a']));
        self::assertFalse($this->call(self::EFFECT, 'unlink', ['a']));
        self::assertNull($this->departure());
    }

    public function testAnEffectOutOfOrderIsShownBesideTheOneThatWasDue(): void
    {
        $this->play([self::unlink('a'), self::unlink('b')]);
        self::assertSame(self::STOPPED, $this->call(self::EFFECT, 'unlink', ['b']));
        self::assertSame(self::STOPPED, $this->call(self::EFFECT, 'unlink', ['c']));
        self::assertSame(['recorded: unlink("a")', 'now:      unlink("b")'], $this->tape->departure(false)->lines());
    }

    public function testAnEffectIsAnsweredOnlyOnce(): void
    {
        $this->play([self::unlink('a')]);
        $this->call(self::EFFECT, 'unlink', ['a']);
        self::assertSame(self::STOPPED, $this->call(self::EFFECT, 'unlink', ['a']));
    }

    public function testAnEffectThatIsLeftOverCountsIfTheCodeRanToItsEnd(): void
    {
        $this->play([self::unlink('a'), self::unlink('b')]);
        $this->call(self::EFFECT, 'unlink', ['a']);
        self::assertSame(['unlink("b")', 'no such call'], $this->departure());
        self::assertNull($this->departure(ranToItsEnd: false));
    }

    public function testArgumentsThatLookAlikeDoNotMatch(): void
    {
        $pairs = [
            [[1], ['1']],
            [[1], [1.0]],
            [[0.0], [-0.0]],
            [[0.3], [0.1 + 0.2]],
            [[null], []],
            [['a', 'b'], ['a", "b']],
            [[['a' => 1, 'b' => 2]], [['b' => 2, 'a' => 1]]],
            [[['x']], [[1 => 'x']]],
        ];
        foreach ($pairs as [$recorded, $other]) {
            $this->play([['effect' => 'mail', 'input' => $recorded, 'output' => true]]);
            self::assertSame(self::STOPPED, $this->call(self::EFFECT, 'mail', $other), var_export($other, true));
            self::assertTrue($this->call(self::EFFECT, 'mail', $recorded));
        }
    }

    public function testLongCallsAreShownAroundTheirFirstDifference(): void
    {
        [$start, $end] = [str_repeat('x', 400), str_repeat('y', 400)];
        $this->play([self::unlink("{$start}a$end")]);
        $this->call(self::EFFECT, 'unlink', ["{$start}b$end"]);
        [$start, $end] = [str_repeat('x', 120), str_repeat('y', 179)];
        self::assertSame(["...{$start}a$end...", "...{$start}b$end..."], $this->departure());
    }

    public function testAHiddenInputMustMatchIfBothSidesKnowIt(): void
    {
        $write = self::unlink('a') + ['state' => ['hidden' => ['stream 1' => 'tea,3']]];
        $this->play([$write, $write]);
        self::assertSame(self::STOPPED, $this->call(self::EFFECT, 'unlink', ['a'], ['stream 1' => 'tea;3']));
        self::assertSame(
            ['unlink("a") with stream 1 "tea,3"', 'unlink("a") with stream 1 "tea;3"'],
            $this->departure(),
        );
        self::assertTrue($this->call(self::EFFECT, 'unlink', ['a'], ['stream 1' => 'tea,3']));
        self::assertTrue($this->call(self::EFFECT, 'unlink', ['a'], ['zone' => 'UTC']));
    }

    public function testTheLocaleCountsOnlyOnceTheCodeHasSetItsOwn(): void
    {
        $effect = self::unlink('a') + ['state' => ['hidden' => ['locale' => 'de_DE']]];
        $this->play([$effect, $effect]);
        self::assertTrue($this->call(self::EFFECT, 'unlink', ['a'], ['locale' => 'C']));
        $this->tape->answer('setlocale', self::EFFECT, null, [LC_ALL, 'C'], [], true);
        self::assertSame(self::STOPPED, $this->call(self::EFFECT, 'unlink', ['a'], ['locale' => 'C']));
    }

    public function testALoggedLineNumberMayMove(): void
    {
        $this->play([['effect' => 'error_log', 'input' => [['@text' => 'at %{root}/a.php:3']], 'output' => true]]);
        self::assertTrue($this->call(self::EFFECT, 'error_log', ['at /srv/shop/a.php:9']));
    }

    public function testASecretMayTakeThePlaceOfItsStandInAndNothingElseMayChange(): void
    {
        $this->play([self::unlink('keys/qqqq.pem')], ['state' => ['standIns' => ['qqqq']]]);
        self::assertSame(self::STOPPED, $this->call(self::EFFECT, 'unlink', ['keys/real.txt']));
        self::assertTrue($this->call(self::EFFECT, 'unlink', ['keys/real.pem']));
    }

    public function testAnAnswerBringsItsReferencesWarningsOutputAndException(): void
    {
        $this->play([[
            'effect' => 'exec',
            'input' => ['ls', ['@reference' => null, '@id' => 1]],
            'changes' => [1 => ['@reference' => ['a.txt']]],
            'warnings' => ['E_NOTICE: slow: very'],
            'printed' => 'hello',
            'thrown' => ['@object' => 'LogicException', 'message' => 'no'],
        ]]);
        $lines = null;
        $answer = $this->tape->answer('exec', self::EFFECT, null, ['ls', &$lines], [], false);
        self::assertSame(['a.txt'], $lines);
        self::assertSame([['level' => E_NOTICE, 'message' => 'slow: very']], $answer['warnings']);
        self::assertSame(['hello', 'no'], [$answer['prints'], $answer['throws']->getMessage()]);
    }

    public function testWritesToAnIgnoredSinkMayComeAndGo(): void
    {
        Sinks::$patterns = ['var/log/*'];
        $write = ['effect' => 'fwrite', 'input' => [self::stream(1), 'old'], 'output' => 3];
        $this->play([self::fopen('var/log/a', 1), $write, self::unlink('a')]);
        self::assertTrue($this->call(self::EFFECT, 'unlink', ['a']));
        $log = $this->call(self::EFFECT, 'fopen', ['/srv/shop/var/log/b', 'a']);
        self::assertSame(5, $this->call(self::EFFECT, 'fwrite', [$log, 'newer']));
        self::assertNull($this->departure());
        self::assertSame(self::STOPPED, $this->call(self::EFFECT, 'fopen', ['var/data', 'a']));
        self::assertSame(self::STOPPED, $this->call(self::READ, 'fopen', ['var/log/a', 'r']));
    }
}
