<?php

declare(strict_types=1);

namespace Asis\Sql;

/** What a built-in of PDO, mysqli, SQLite3 or pgsql does on the way from a text of SQL to its rows. */
enum Step
{
    /** Sends SQL and gives its result. */
    case Query;
    case Prepare;

    /** Sends SQL, whose result stays with the connection. */
    case Send;

    /** Runs a statement of PostgreSQL's by its name. */
    case ExecuteNamed;
    case Execute;
    case BindInput;

    /** Says what form rows take, or where they go. */
    case BindOutput;
    case Release;

    /** Reads the rows of mysqli's statement from the connection, which is busy until then. */
    case Store;

    /** Asks the connection something that no `SELECT` changes. */
    case Ask;
    case Other;

    /** Null if it is of no database. */
    public static function of(string $name): ?self
    {
        static $known = [];
        return ($known[$name] ??= [self::find(strtolower($name))])[0];
    }

    private static function find(string $name): ?self
    {
        $owners = 'pdostatement::|mysqli_stmt(?:::|_)|sqlite3stmt::';
        if (!preg_match("/^(?:($owners)|(?:pdo|mysqli|sqlite3)[\\w\\\\]*::|mysqli_|pg_)(.*)/", $name, $parts)) {
            return null;
        }
        if ($parts[1] !== '') {
            return match ($parts[2]) {
                'prepare', '__construct' => self::Send,
                'execute' => self::Execute,
                'bindvalue', 'bindparam', 'bind_param', 'clear' => self::BindInput,
                'bindcolumn', 'bind_result', 'setfetchmode', 'setattribute', 'attr_set' => self::BindOutput,
                'close', 'closecursor', 'reset', 'free_result' => self::Release,
                'store_result', 'get_result' => self::Store,
                default => self::Other,
            };
        }
        return match ($parts[2]) {
            'query', 'querysingle', 'execute_query', 'query_params' => self::Query,
            'exec' => $name === 'pg_exec' ? self::Query : self::Send,
            'prepare' => self::Prepare,
            'real_query', 'multi_query', 'send_query', 'send_query_params', 'send_prepare' => self::Send,
            'execute' => $name === 'pg_execute' ? self::ExecuteNamed : self::Execute,
            'finalize' => self::Release,
            'quote', 'escape_string', 'real_escape_string', 'escape_literal', 'escape_identifier', 'escape_bytea',
            'getattribute', 'intransaction', 'more_results', 'character_set_name', 'get_charset', 'get_server_info',
            '$server_info', '$server_version', 'get_server_version' => self::Ask,
            default => self::Other,
        };
    }

    /**
     * The SQL that a call is given. It is the first string, but for the name of PostgreSQL's statement.
     *
     * @param array<mixed> $arguments
     */
    public static function sql(string $name, array $arguments): ?string
    {
        return in_array(self::of($name), [self::Query, self::Prepare, self::Send], true)
            ? array_values(array_filter($arguments, is_string(...)))[self::isNaming($name) ? 1 : 0] ?? null
            : null;
    }

    public static function isNaming(string $name): bool
    {
        return $name === 'pg_prepare' || $name === 'pg_send_prepare';
    }

    public function runsSql(): bool
    {
        return $this === self::Query || $this === self::Execute || $this === self::ExecuteNamed;
    }

    /** Whether it may come at any point of its statement's life. */
    public function adjusts(): bool
    {
        return $this === self::BindInput || $this === self::BindOutput || $this === self::Release;
    }
}
