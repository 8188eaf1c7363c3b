<?php

declare(strict_types=1);

namespace Asis\Sql;

/** The words of SQL that matter here. Any other is a name: its case counts, and calling it may have an effect. */
final class Words
{
    /** They cannot name a table unless they are quoted. */
    private const RESERVED = '
        ADD ALL ALTER AND AS ASC BETWEEN BY CASE CHECK COLLATE COLUMN CONSTRAINT CREATE CROSS CURRENT_DATE
        CURRENT_TIME CURRENT_TIMESTAMP DEFAULT DELETE DESC DISTINCT DIV DROP ELSE EXCEPT EXISTS FALSE FOR FORCE
        FOREIGN FROM GROUP HAVING IF IGNORE IN INDEX INNER INSERT INTERSECT INTERVAL INTO IS JOIN KEY LATERAL LIKE
        LIMIT LOCK NATURAL NOT NULL ON OR ORDER OUTER OVER PARTITION PRIMARY RECURSIVE REFERENCES REGEXP RETURNING
        RLIKE SELECT SET SHOW SQL_CALC_FOUND_ROWS SQL_NO_CACHE STRAIGHT_JOIN TABLE THEN TO TRUE UNION UNIQUE
        UPDATE USE USING VALUES WHEN WHERE WITH XOR
    ';

    private const KEYWORDS = '
        AGAINST ANY ARRAY AUTOINCREMENT AUTO_INCREMENT BEGIN BIGINT BINARY BOOLEAN CASCADE COMMIT CONFLICT CURRENT
        DECIMAL DO DUPLICATE END ESCAPE FETCH FILTER FIRST FOLLOWING FULL GLOB ILIKE INT INTEGER LAST LOCKED MATCH
        MATERIALIZED MODE NAMES NEXT NOTHING NOWAIT NULLS NUMERIC OF OFFSET ONLY PRAGMA PRECEDING REAL RELEASE
        ROLLBACK ROW ROWS SAVEPOINT SEPARATOR SHARE SIGNED SKIP SOME START TEXT TRANSACTION TRUNCATE UNBOUNDED
        UNSIGNED VARCHAR WINDOW
    ';

    /** Built-in ones that change nothing, and tell nothing of the statement before. */
    private const FUNCTIONS = '
        ABS AGE ARRAY_AGG ARRAY_LENGTH ARRAY_TO_STRING AVG BOOL_AND BOOL_OR CAST CEIL CEILING CHAR CHAR_LENGTH
        COALESCE CONCAT CONCAT_WS CONVERT COUNT CURDATE DATE DATEDIFF DATETIME DATE_ADD DATE_FORMAT DATE_PART
        DATE_SUB DATE_TRUNC DAY DAYOFMONTH DAYOFWEEK DENSE_RANK EXTRACT FIELD FIND_IN_SET FIRST_VALUE FLOOR FORMAT
        FROM_UNIXTIME GREATEST GROUP_CONCAT HEX HOUR IFNULL IIF INSTR ISNULL JSONB_AGG JSONB_BUILD_OBJECT JSON_AGG
        JSON_ARRAY JSON_ARRAYAGG JSON_BUILD_OBJECT JSON_CONTAINS JSON_EXTRACT JSON_GROUP_ARRAY JSON_LENGTH
        JSON_OBJECT JSON_UNQUOTE JULIANDAY LAG LAST_VALUE LEAD LEAST LEFT LENGTH LOCATE LOWER LPAD LTRIM MAX MD5
        MIN MINUTE MOD MONTH NOW NULLIF POSITION POW POWER PRINTF RANK REPLACE RIGHT ROUND ROW_NUMBER RPAD RTRIM
        SPLIT_PART SQRT STRFTIME STRING_AGG STR_TO_DATE SUBSTR SUBSTRING SUBSTRING_INDEX SUM TIME TIMESTAMPDIFF
        TOTAL TO_CHAR TO_DATE TRIM UNIX_TIMESTAMP UNNEST UPPER WEEK YEAR
    ';

    /** A `SELECT` with one of these locks, writes or leaves something for the next statement. */
    private const EFFECTS = '
        := DELETE FOR HOLDLOCK INSERT INTO LOCK MERGE NEXTVAL PROCEDURE SQL_CALC_FOUND_ROWS TABLOCK TABLOCKX
        UPDATE UPDLOCK XLOCK
    ';

    /** They tell how the statement before went. */
    private const REPORTS = '
        @@ERROR_COUNT @@SESSION.ERROR_COUNT @@SESSION.WARNING_COUNT @@WARNING_COUNT DIAGNOSTICS ERRORS FOUND_ROWS
        ROW_COUNT WARNINGS
    ';

    /** @var array<string, array<string, int>> */
    private static array $sets = [];

    public static function isReserved(string $word): bool
    {
        return self::has(self::RESERVED, $word);
    }

    public static function isFunction(string $word): bool
    {
        return self::has(self::FUNCTIONS, $word);
    }

    public static function isKnown(string $word): bool
    {
        return self::isReserved($word) || self::isFunction($word) || self::has(self::KEYWORDS, $word);
    }

    public static function hasEffect(string $word): bool
    {
        return self::has(self::EFFECTS, $word);
    }

    public static function reports(string $word): bool
    {
        return self::has(self::REPORTS, $word);
    }

    private static function has(string $list, string $word): bool
    {
        self::$sets[$list] ??= array_flip(preg_split('/\s+/', trim($list)));
        return isset(self::$sets[$list][strtoupper($word)]);
    }
}
