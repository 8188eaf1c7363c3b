<?php

declare(strict_types=1);

namespace Asis\Tests\Tape;

use Asis\Sql\Dialect;
use Asis\Sql\Query;
use PHPUnit\Framework\TestCase;

/** Which texts of SQL are the same, and which only read. */
final class SqlTest extends TestCase
{
    private static function areSame(string $one, string $other, Dialect $dialect = Dialect::Unknown): bool
    {
        return (new Query($one, $dialect))->form === (new Query($other, $dialect))->form;
    }

    public function testSpacingCommentsAndTheCaseOfKeywordsDoNotCount(): void
    {
        $pairs = [
            'SELECT a,b FROM t WHERE a=-1 AND b>=:b' => "select a, b\n\tfrom t -- it's\n where a = - 1 and b >= :b ",
            'INSERT INTO t(a)VALUES(?,$1)' => '/* one */ insert into t (a) values ( ?, $1 )/**/',
            "SELECT COUNT(*) n FROM t WHERE a='--' LIMIT 1" => "select count( * ) n from t where a = '--' limit 1",
            "UPDATE t SET a = 'it''s', b = 'c:\\\\'" => "update t set a='it''s',b='c:\\\\' --",
        ];
        foreach ($pairs as $one => $other) {
            foreach (Dialect::cases() as $dialect) {
                self::assertTrue(self::areSame($one, $other, $dialect), "$one in $dialect->name");
            }
        }
        self::assertTrue(self::areSame('SELECT 1 # one', 'select 1', Dialect::Mysql));
        self::assertTrue(self::areSame('SELECT a[1]::int --one', 'select a[ 1 ] :: INT', Dialect::Pgsql));
    }

    public function testWhatAServerMightReadDifferentlyCounts(): void
    {
        $pairs = [
            ["a = 'x  y'", "a = 'x y'"], ["a = 'AND'", "a = 'and'"], ["'/* a */'", "'/* b */'"], ["'-- a'", "'-- b'"],
            ['"Order"', '"order"'], ['`a  b`', '`a b`'], ['[a  b]', '[a b]'], ['$$a  b$$', '$$a b$$'],
            ["'a\\'  b'", "'a\\' b'"], ["'a\\', 'b  c'", "'a\\', 'b c'"], ["'a' 'b'", "'a''b'"], ["x'1'", "x '1'"],
            ['/*! a */ 1', '1'], ['/*M! a */ 1', '1'], ['/*+ INDEX(t) */ 1', '1'], ['1 /* /* */ + 1 */', '1 + 1 */'],
            ['1 --1', '1 --2'], ['1 # 1', '1 # 2'], ["1 -- a\n+ 1", '1 -- a + 1'], ['a <= b', 'a < = b'],
            ['1 FROM Users', '1 FROM users'], ['1 FROM Day', '1 FROM day'], ['t.Key', 't.key'], ['a b', 'ab'],
            [':limit', ':LIMIT'], ['COUNT(*)', 'COUNT (*)'], ['1.5', '1 .5'], ["'open  ", "'open "],
        ];
        foreach ($pairs as [$one, $other]) {
            self::assertFalse(self::areSame("SELECT $one", "SELECT $other"), $one);
        }
    }

    public function testOnlyASelectThatNeitherLocksNorHasAnEffectIsPlain(): void
    {
        $plain = [
            "select lower(a), count(*) from t where b in (1) and c = 'FOR UPDATE' -- INTO\n;",
            'WITH u AS (SELECT 1) SELECT * FROM u', '(SELECT 1) UNION (SELECT "update")', 'SELECT /*+ BKA(t) */ 1',
        ];
        $others = [
            'SELECT * FROM t FOR UPDATE', 'SELECT * FROM t for key share', 'SELECT * FROM t LOCK IN SHARE MODE',
            'SELECT a INTO @a FROM t', 'SELECT * INTO u FROM t', 'SELECT @n := @n + 1', "SELECT nextval('s')",
            'SELECT NEXT VALUE FOR s', 'SELECT s.nextval', "SELECT GET_LOCK('a', 1)", 'SELECT charge(1)',
            'SELECT "charge"(1)', 'SELECT own.lower(a)', "SELECT ARRAY[nextval('s')]", 'SELECT RAND()',
            'SELECT LAST_INSERT_ID()', 'SELECT FOUND_ROWS()', 'SELECT SQL_CALC_FOUND_ROWS 1', 'SELECT @@warning_count',
            'WITH u AS (DELETE FROM t RETURNING *) SELECT * FROM u', 'WITH u AS (SELECT 1) UPDATE t SET a = 1',
            'WITH u AS (SELECT 1) REPLACE INTO t SELECT * FROM u', 'SELECT 1; DROP TABLE t',
            'SELECT 1 /*! FOR UPDATE */', 'CALL p()', 'SHOW TABLES', '',
        ];
        foreach (Dialect::cases() as $dialect) {
            $isPlain = static fn (string $sql): bool => (new Query($sql, $dialect))->isPlainSelect();
            self::assertSame($plain, array_filter([...$plain, ...$others], $isPlain), $dialect->name);
        }
    }
}
