<?php

declare(strict_types=1);

namespace Asis\Tests\Tape;

use Asis\Tape\Callbacks;

/** What a built-in called back is called again, and must end as it did. */
final class CallbacksTest extends TapeTestCase
{
    /** @return array<string, mixed> */
    private static function start(string $name, string $within): array
    {
        return ['callback' => $name, 'input' => ['ann'], 'state' => ['hidden' => ['within' => $within]]];
    }

    /** @return array<string, mixed> What the tape says as the built-in starts. */
    private function fetchAll(string $callback): array
    {
        $this->play([
            self::start($callback, 'PDOStatement::fetchAll'),
            ['effect' => 'return', 'input' => ['Ann']],
            ['effect' => 'PDOStatement::fetchAll', 'output' => ['Ann']],
        ]);
        return $this->tape->answer('PDOStatement::fetchAll', self::EFFECT, null, [], [], false) ?? [];
    }

    public function testABuiltInIsMovedAheadOfItsCallbacksAtEachDepth(): void
    {
        $tape = Callbacks::inReplayOrder([
            self::start('first', 'outer'),
            self::start('nested', 'inner'),
            ['effect' => 'throw'],
            ['effect' => 'inner'],
            ['effect' => 'return'],
            self::start('second', 'outer'),
            ['effect' => 'return'],
            ['effect' => 'outer'],
            ['read' => 'after'],
        ]);
        $names = ['outer', 'first', 'inner', 'nested', 'throw', 'return', 'second', 'return', 'after'];
        self::assertSame($names, array_map(current(...), $tape));
        self::assertSame([2, 1], array_column($tape, 'callbacks'));
    }

    public function testTheBuiltInsAnswerComesOnceItsCallbackHasEndedAlike(): void
    {
        ['callback' => $callback, 'arguments' => $arguments, 'then' => $then] = $this->fetchAll('ucfirst');
        self::assertSame(['Ann'], $then($callback(...$arguments), null)['gives']);
        self::assertNull($this->departure());
    }

    public function testAnotherResultIsADeparture(): void
    {
        self::assertNull($this->fetchAll('ucfirst')['then']('ANN', null));
        self::assertSame(['in ucfirst: return("Ann")', 'in ucfirst: return("ANN")'], $this->departure());
    }

    public function testACallbackThatIsGoneIsNamed(): void
    {
        self::assertSame([], $this->fetchAll('gone'));
        self::assertSame('PDOStatement::fetchAll calls gone', $this->tape->missedCallback());
    }
}
