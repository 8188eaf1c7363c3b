<?php

declare(strict_types=1);

namespace Asis\Tests\Calls;

use Asis\Calls\Replay;
use Asis\Failures\FailureKind;
use Asis\Fixtures\Decoder;
use PHPUnit\Framework\TestCase;

/** Which calls are missing from today's code, and so may be pruned, and which only cannot be made. */
final class SetupFailureTest extends TestCase
{
    /** @param array<string, mixed> $entry */
    private static function assertFails(FailureKind $kind, string $message, array $entry): void
    {
        $failure = Replay::of(Decoder::call($entry + ['function' => 'call_user_func']))->setupFailure;
        self::assertSame([$kind, $message], [$failure?->kind, $failure?->message]);
    }

    public function testWhatTheCodeNoLongerHasIsMissing(): void
    {
        $entries = [
            'gone is not defined' => ['function' => 'gone'],
            'class Gone is not defined' => ['function' => 'Gone::run'],
            'stdClass::gone is not defined, or not public' => ['function' => 'stdClass::gone'],
            'the script gone.php is not there' => ['function' => 'gone.php', 'sapi' => 'cli'],
            'enum case Gone::One is not defined' => ['input' => [['@enum' => 'Gone::One']]],
            'function gone is not defined' => ['input' => [['@closure' => 'gone(...)']]],
            'the source of gone#1 is not there' => ['input' => [['@closure' => 'gone#1']]],
            'the static property stdClass::$a is not declared' => ['state' => ['statics' => ['stdClass::$a' => 1]]],
            'the static variable gone::$a is not declared' => ['state' => ['variables' => ['gone::$a' => 1]]],
        ];
        foreach ($entries as $message => $entry) {
            self::assertFails(FailureKind::Missing, $message, $entry);
        }
    }

    public function testWhatCannotBeRebuiltIsUnusable(): void
    {
        $entries = [
            'the observation does not define "@id": 7' => ['input' => [['@see' => 7]]],
            'the source of a closure is unknown' => ['input' => [['@opaque' => 'Closure']]],
        ];
        foreach ($entries as $message => $entry) {
            self::assertFails(FailureKind::Unusable, $message, $entry);
        }
    }

    public function testTheKindOutlastsTheForkOfACallThatEndedFatally(): void
    {
        self::assertFails(FailureKind::Missing, 'gone is not defined', ['function' => 'gone', 'fatal' => 'No memory']);
    }

    public function testTheWordsOfTheProjectsOwnExceptionDoNotMakeAClassMissing(): void
    {
        $loader = static fn (string $class): null
            => $class === 'Broken' ? throw new \Exception('DB_HOST is not defined') : null;
        spl_autoload_register($loader);
        try {
            $message = 'a value cannot be rebuilt: DB_HOST is not defined';
            self::assertFails(FailureKind::Unusable, $message, ['function' => 'Broken::run']);
        } finally {
            spl_autoload_unregister($loader);
        }
    }

    public function testAClosureThatIsGoneDoesNotMatterUntilItIsCalled(): void
    {
        $replay = Replay::of(Decoder::call(['function' => 'is_object', 'input' => [['@closure' => 'gone#1']]]));
        self::assertSame([null, true], [$replay->setupFailure, $replay->outcome->value]);
    }
}
