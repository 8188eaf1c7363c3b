<?php

declare(strict_types=1);

namespace Asis\Tests\Values;

use Asis\Calls\OutcomeComparator;
use Asis\Fixtures\Decoder;
use Asis\Fixtures\Outcome;
use Asis\Values\Builder;
use Asis\Values\Comparison;
use Asis\Values\Snapshot;
use PHPUnit\Framework\TestCase;

/** Builds a fixture's objects and references, runs code on them, and compares what that leaves. */
final class ObjectsTest extends TestCase
{
    private const ACCOUNT = ['@object' => Account::class, '@id' => 1, 'balance' => 5, 'note' => 'x', 'owner' => 'Ann'];
    private const EMPTY = ['@object' => 'stdClass'];

    /**
     * @param array<string, mixed> $entry
     * @return list<string>
     */
    private static function differences(array $entry, \Closure $code): array
    {
        $observation = Decoder::call($entry);
        return OutcomeComparator::comparison($observation, self::outcome($entry, $code))->differences;
    }

    /**
     * As for a recording, which may be wrong about which objects are the same.
     *
     * @param array<string, mixed> $entry
     * @return list<string>
     */
    private static function lenientDifferences(array $entry, \Closure $code, bool $isPartial = false): array
    {
        [$given, $actual] = [Decoder::call($entry), self::outcome($entry, $code)];
        $comparison = new Comparison($given->nodes, $given->outcome->nodes, $actual->nodes, false, false);
        $comparison->isPartial = $isPartial;
        $comparison->compare($given->outcome->value, $actual->value, 'output');
        return $comparison->differences;
    }

    /** @param array<string, mixed> $entry */
    private static function outcome(array $entry, \Closure $code): Outcome
    {
        $observation = Decoder::call($entry);
        $builder = new Builder($observation->nodes);
        $arguments = $builder->build($observation->input);
        $result = $code(...$arguments);
        [$snapshot, $outcome] = [new Snapshot($observation->nodes, $builder, false), new Outcome()];
        $outcome->value = $snapshot->term($result);
        $outcome->nodes = $snapshot->nodes();
        return $outcome;
    }

    public function testAGivenObjectMustChangeJustAsRecorded(): void
    {
        $deposit = static function (Account $it): void {
            $it->balance = 6;
        };
        $unchanged = ['input' => ['it' => self::ACCOUNT]];
        $changed = $unchanged + ['changes' => [1 => ['balance' => 6]]];
        self::assertSame([], self::differences($changed, $deposit));
        self::assertSame(['$it->balance: recorded 5, now 6'], self::differences($unchanged, $deposit));
        self::assertSame(
            ['$it->balance: recorded 6, now 5'],
            self::differences($changed, static fn (Account $it): null => null),
        );
    }

    public function testAPrivatePropertyCounts(): void
    {
        self::assertSame(
            ['$it->owner: recorded "Ann", now "Bob"'],
            self::differences(['input' => ['it' => self::ACCOUNT]], static fn (Account $it) => $it->rename('Bob')),
        );
    }

    public function testAnUnsetPropertyIsNotANullOne(): void
    {
        $unset = static function (Account $it): void {
            unset($it->note);
        };
        $entry = static fn (mixed $note): array
            => ['input' => ['it' => self::ACCOUNT], 'changes' => [1 => ['note' => $note]]];
        self::assertSame([], self::differences($entry(['@unset' => true]), $unset));
        self::assertSame(['$it->note: recorded null, now nothing'], self::differences($entry(null), $unset));
        self::assertSame(
            ['$it->note: recorded nothing, now null'],
            self::differences($entry(['@unset' => true]), static fn (Account $it): null => $it->note = null),
        );
    }

    public function testAPropertyThatTheFixtureLacksCountsOnceItLeavesItsDefault(): void
    {
        $entry = ['input' => ['it' => self::ACCOUNT]];
        self::assertSame([], self::differences($entry, static fn (Account $it): null => $it->other));
        self::assertSame(
            ['$it->other: recorded nothing, now 1'],
            self::differences($entry + ['output' => 1], static fn (Account $it): int => $it->other = 1),
        );
    }

    public function testTheOrderOfDynamicPropertiesCounts(): void
    {
        self::assertSame(
            ['the order of properties in output: recorded a, b, now b, a'],
            self::differences(
                ['output' => self::EMPTY + ['a' => 1, 'b' => 2]],
                static fn (): object => (object) ['b' => 2, 'a' => 1],
            ),
        );
    }

    public function testAnotherClassDiffersWhateverItHolds(): void
    {
        self::assertSame(
            ['output: recorded "stdClass", now "ArrayObject"'],
            self::differences(['output' => self::EMPTY], static fn (): object => new \ArrayObject()),
        );
    }

    public function testACloneIsNotTheGivenObject(): void
    {
        $entry = ['input' => ['it' => self::EMPTY + ['@id' => 1]], 'output' => ['@see' => 1]];
        self::assertSame([], self::differences($entry, static fn (object $it): object => $it));
        self::assertSame(
            ['output: recorded the given stdClass ("@id": 1), now a new stdClass'],
            self::differences($entry, static fn (object $it): object => clone $it),
        );
    }

    public function testOneObjectTwiceIsNotTwoEqualOnesUnlessLenient(): void
    {
        $recordedOne = ['output' => [self::EMPTY + ['@id' => 1], ['@see' => 1]]];
        $recordedTwo = ['output' => [self::EMPTY, self::EMPTY]];
        $one = static fn (): array => array_fill(0, 2, new \stdClass());
        $two = static fn (): array => [new \stdClass(), new \stdClass()];
        self::assertSame([[], []], [self::differences($recordedOne, $one), self::differences($recordedTwo, $two)]);
        self::assertSame(
            ['output[1]: recorded the same stdClass as elsewhere, now a new stdClass'],
            self::differences($recordedOne, $two),
        );
        self::assertSame(
            ['output[1]: recorded a new stdClass, now the same stdClass as elsewhere'],
            self::differences($recordedTwo, $one),
        );
        self::assertSame([], self::lenientDifferences($recordedOne, $two));
    }

    public function testCyclesOfAnotherLengthDiffer(): void
    {
        $entry = ['output' => self::EMPTY + ['@id' => 1, 'next' => ['@see' => 1]]];
        $ring = static function (int $length): object {
            $first = $last = new \stdClass();
            for (; $length > 1; $length--) {
                $last = $last->next = new \stdClass();
            }
            return $last->next = $first;
        };
        self::assertSame([], self::differences($entry, static fn (): object => $ring(1)));
        self::assertSame(
            ['output->next: recorded the same stdClass as elsewhere, now a new stdClass'],
            self::differences($entry, static fn (): object => $ring(2)),
        );
        self::assertSame([], self::lenientDifferences($entry, static fn (): object => $ring(3)));
    }

    public function testAGivenObjectCountsEvenOnceNothingLeadsToIt(): void
    {
        $entry = [
            'input' => ['it' => self::EMPTY + ['@id' => 1, 'inner' => self::EMPTY + ['@id' => 2, 'n' => 1]]],
            'changes' => [1 => ['inner' => null]],
        ];
        $detach = static function (object $it): void {
            $it->inner->n++;
            $it->inner = null;
        };
        self::assertSame(['the given stdClass->n: recorded 1, now 2'], self::differences($entry, $detach));
    }

    public function testAnArgumentThatIsPassedByReferenceIsCompared(): void
    {
        $entry = ['input' => ['it' => ['@reference' => 1, '@id' => 1]], 'changes' => [1 => ['@reference' => 2]]];
        $add = static fn (int $amount): \Closure => static function (int &$it) use ($amount): void {
            $it += $amount;
        };
        self::assertSame([], self::differences($entry, $add(1)));
        self::assertSame(['$it: recorded 2, now 3'], self::differences($entry, $add(2)));
    }

    public function testTwoEntriesThatAreOneVariableAreNotTwoValues(): void
    {
        $tied = static function (): array {
            $variable = 1;
            return [&$variable, &$variable];
        };
        $recordedTied = ['output' => [['@reference' => 1, '@id' => 1], ['@see' => 1]]];
        self::assertSame([], self::differences($recordedTied, $tied));
        self::assertSame(
            ['output[1]: recorded a value of its own, now a reference to another'],
            self::differences(['output' => [1, 1]], $tied),
        );
        self::assertCount(2, self::differences($recordedTied, static fn (): array => [1, 1]));
        self::assertSame([], self::lenientDifferences($recordedTied, static fn (): array => [1, 1]));
    }

    public function testAReferenceThatOccursOnceIsItsValue(): void
    {
        $kept = 1;
        $code = static function () use (&$kept): array {
            return [&$kept];
        };
        self::assertSame([], self::differences(['output' => [1]], $code));
        self::assertSame(['output[0]: recorded 2, now 1'], self::differences(['output' => [2]], $code));
    }

    public function testAPartialComparisonSaysNothingOfGivenObjects(): void
    {
        $entry = ['input' => ['it' => self::ACCOUNT], 'output' => ['@see' => 1]];
        $code = static function (Account $it): Account {
            $it->balance++;
            return $it;
        };
        self::assertSame([], self::lenientDifferences($entry, $code, isPartial: true));
        self::assertSame(['output->balance: recorded 5, now 6'], self::lenientDifferences($entry, $code));
    }

    public function testWhereAnExceptionWasMadeDoesNotCount(): void
    {
        $recorded = ['@object' => 'LogicException', 'message' => 'no', 'code' => 0, 'previous' => null];
        self::assertSame(
            ['output->code: recorded 0, now 7'],
            self::differences(['output' => $recorded], static fn (): object => new \LogicException('no', 7)),
        );
    }

    public function testTheSameInstantInAnotherZoneDiffers(): void
    {
        $date = ['@object' => 'DateTimeImmutable', '@date' => '2024-07-01 12:00:00.000001 +02:00 Europe/Paris'];
        $entry = ['input' => ['it' => $date], 'output' => $date];
        $in = static fn (string $zone): \Closure
            => static fn (\DateTimeImmutable $it): object => $it->setTimezone(new \DateTimeZone($zone));
        self::assertSame([], self::differences($entry, $in('Europe/Paris')));
        self::assertCount(1, self::differences($entry, $in('Europe/Rome')));
    }

    public function testWhatAContainerHoldsCounts(): void
    {
        $entry = ['input' => ['it' => ['@object' => 'SplQueue', '@items' => ['a'], '@flags' => 4]]];
        self::assertSame(
            ['$it{items}[1]: recorded nothing, now "b"'],
            self::differences($entry, static fn (\SplQueue $it) => $it->push('b')),
        );
    }
}
