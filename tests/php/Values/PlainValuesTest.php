<?php

declare(strict_types=1);

namespace Asis\Tests\Values;

use Asis\Fixtures\Decoder;
use Asis\Values\Builder;
use Asis\Values\Comparison;
use Asis\Values\Snapshot;
use PHPUnit\Framework\TestCase;

/** Compares scalars, strings and arrays, as a fixture spells them, with live ones. */
final class PlainValuesTest extends TestCase
{
    /** @return list<string> */
    private static function differences(mixed $json, mixed $live, bool $withPositions = false): array
    {
        $comparison = new Comparison([], [], [], true, $withPositions);
        $actual = (new Snapshot([], new Builder([]), $withPositions))->term($live);
        $comparison->compare(Decoder::call(['output' => $json])->outcome->value, $actual, 'it');
        return $comparison->differences;
    }

    public function testLooselyEqualScalarsDiffer(): void
    {
        self::assertSame(['it: recorded 1, now 1.0'], self::differences(1, 1.0));
        self::assertSame(['it: recorded "1", now 1'], self::differences('1', 1));
        self::assertSame(['it: recorded "1e3", now "1000"'], self::differences('1e3', '1000'));
        self::assertSame(['it: recorded null, now false'], self::differences(null, false));
        self::assertSame(['it: recorded an array of 0, now null'], self::differences([], null));
        self::assertSame(['it[0]: recorded 0, now false'], self::differences([0], [false]));
    }

    public function testNanIsTheSameAsNanAndAsNothingElse(): void
    {
        self::assertSame([], self::differences([['@float' => 'NAN']], [NAN]));
        self::assertSame(['it: recorded NAN, now INF'], self::differences(['@float' => 'NAN'], INF));
        self::assertSame(['it: recorded "NAN", now NAN'], self::differences('NAN', NAN));
    }

    public function testTheSignOfZeroAndOfInfinityCounts(): void
    {
        self::assertSame([], self::differences([['@float' => '-0.0'], ['@float' => '-INF']], [-0.0, -INF]));
        self::assertSame(['it[0]: recorded 0.0, now -0.0'], self::differences([0.0], [-0.0]));
        self::assertSame(['it: recorded -0.0, now 0.0'], self::differences(['@float' => '-0.0'], 0.0));
        self::assertSame(['it: recorded INF, now -INF'], self::differences(['@float' => 'INF'], -INF));
    }

    public function testFloatsHaveNoTolerance(): void
    {
        self::assertSame(['it: recorded 0.3, now 0.30000000000000004'], self::differences(0.3, 0.1 + 0.2));
    }

    public function testTheOrderOfKeysCountsAtAnyDepth(): void
    {
        self::assertSame(
            ['the order of keys in it[0]: recorded "a, b", now "b, a"'],
            self::differences([['a' => 1, 'b' => 2]], [['b' => 2, 'a' => 1]]),
        );
    }

    public function testALostKeyAndANewOneAreBothNamedEvenIfNull(): void
    {
        self::assertSame(
            ["it['a']: recorded null, now nothing", "it['b']: recorded nothing, now null"],
            self::differences(['a' => null], ['b' => null]),
        );
    }

    public function testAnArraysPointerCountsOnlyWhereItWasRecorded(): void
    {
        $moved = ['a', 'b'];
        next($moved);
        self::assertSame([], self::differences(['a', 'b'], $moved));
        self::assertSame([], self::differences(['@array' => ['a', 'b'], '@position' => 1], $moved, true));
        next($moved);
        self::assertSame(
            ['it: recorded its pointer at entry 0, now at entry 2'],
            self::differences(['a', 'b'], $moved, true),
        );
    }

    public function testBytesAreComparedAndShownAsTheyAre(): void
    {
        self::assertSame([], self::differences(['@text:%E9' => ['@text' => '100%25 %FF']], ["\xe9" => "100% \xff"]));
        self::assertSame(['it: recorded "\351", now "é\033"'], self::differences(['@text' => '%E9'], "é\e"));
    }

    public function testLongStringsAreShownAroundTheirFirstDifference(): void
    {
        [$start, $shown] = [str_repeat('x', 500), str_repeat('x', 30)];
        self::assertSame(
            ["it: recorded ...\"{$shown}a\", now ...\"{$shown}b\""],
            self::differences("{$start}a", "{$start}b"),
        );
    }

    public function testLineNumbersDoNotCountInTheProjectsOwnFiles(): void
    {
        $recorded = ['@text' => 'Failed in %{root}/a.php on line 3'];
        self::assertSame([], self::differences($recorded, 'Failed in /srv/shop/a.php on line 40'));
        self::assertCount(1, self::differences($recorded, 'Failed in /srv/shop/b.php on line 3'));
        self::assertCount(1, self::differences('/etc/a.ini on line 3', '/etc/a.ini on line 4'));
    }

    public function testOnlyTheFirstEightDifferencesAreKept(): void
    {
        $differences = self::differences(range(1, 20), range(2, 21));
        self::assertSame([7 => 'it[7]: recorded 8, now 9'], array_slice($differences, 7, preserve_keys: true));
    }

    public function testAPartialComparisonAllowsMoreKeysButNotFewer(): void
    {
        $comparison = new Comparison([], [], [], false, false);
        $comparison->isPartial = true;
        $comparison->compare(['b' => 2, 'c' => 3], ['a' => 1, 'b' => 2], 'it');
        self::assertSame([['path' => "it['c']", 'before' => '3', 'after' => 'nothing']], $comparison->parts);
    }

    public function testAStandInPassesOnlyForTheSecretWithItsDigest(): void
    {
        $comparison = new Comparison([], [], [], true, false);
        $comparison->pinned = ['qqqq' => hash('sha256', 'qqqq' . 'real')];
        $comparison->compare('key=qqqq;qqqq', 'key=real;real', 'same');
        $comparison->compare('key=qqqq', 'key=fake', 'other secret');
        $comparison->compare('key=qqqq', 'KEY=real', 'other text');
        self::assertSame(['other secret', 'other text'], array_column($comparison->parts, 'path'));
    }
}
