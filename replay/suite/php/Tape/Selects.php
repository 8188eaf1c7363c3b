<?php

declare(strict_types=1);

namespace Asis\Tape;

use Asis\Fixtures\Outcome;
use Asis\Sql\Dialect;
use Asis\Sql\Query;
use Asis\Sql\Step;

/** Finds the plain SELECTs on a tape, each with the calls that prepare, bind, execute, fetch and free it. */
final class Selects
{
    /** @var array<int, string> By position, what a query, a prepare or an execution asks. */
    public array $questions = [];

    /** @var array<int, int> By the position of an execution by name, that of its prepare. */
    public array $prepares = [];

    /** @var array<int, Statement> By position, the object of a call as that left it. Inverted, what the call made. */
    public array $states = [];

    /** @var array<int, list<Exchange>> By Statement::$run, the calls that follow. */
    public array $runs = [];

    /** @var array<string, array<string, Exchange>> By Statement::$form, each call that binds or frees. */
    public array $adjustments = [];

    /** @var array<int, int> By position, that of the call which sent the SQL. */
    private array $origins = [];

    /** @var array<int, true> The origins of those that must keep their place all the same. */
    private array $pinned = [];

    /** @var array<int, Statement> By number, as far as the tape has been read. */
    private array $open = [];

    /** @var array<string, Exchange> PostgreSQL's statements, by connection and name. */
    private array $named = [];

    /** @var array<int, Dialect> By the number of a PDO. */
    private array $dialects = [];

    /** @var array<string, array<string, Query>> */
    private array $parsed = [];

    /** @var array<int, array<string, true>>|null By origin, and under -1 for all other SQL. */
    private ?array $texts = null;

    /** The origin of the last SQL that ran, if it is a plain SELECT. */
    private ?int $last = null;

    /**
     * @param list<Exchange> $exchanges
     * @param list<int> $handedOn The handles that the caller goes on with.
     */
    public function __construct(private readonly array $exchanges, array $handedOn)
    {
        array_map($this->learn(...), $exchanges);
        $this->pin($handedOn);
    }

    public function has(Exchange $exchange): bool
    {
        return isset($this->origins[$exchange->position]);
    }

    /** Whether the call may come earlier or later, or not at all. */
    public function isFree(int $position): bool
    {
        return isset($this->origins[$position]) && !isset($this->pinned[$this->origins[$position]]);
    }

    /** For a key that has SQL. */
    public function query(CallKey $key): Query
    {
        $dialect = match (true) {
            str_contains($key->name, 'mysqli') => Dialect::Mysql,
            str_starts_with($key->name, 'pg_') => Dialect::Pgsql,
            str_starts_with($key->name, 'SQLite3') => Dialect::Sqlite,
            default => $this->dialects[$key->handle] ?? Dialect::Unknown,
        };
        return $this->parsed[$dialect->name][$key->sql] ??= new Query($key->sql, $dialect);
    }

    /** The text of a key, with its SQL in normal form. */
    public function form(CallKey $key): string
    {
        return $key->sql === null ? $key->text : $key->withSql($this->query($key)->form);
    }

    /** @return array<string, true> Each key and string in the answers to this SQL, as a column's name would be. */
    public function texts(Exchange $sent): array
    {
        foreach ($this->texts === null ? $this->exchanges : [] as $it) {
            $answer = [$it->call->outcome->value, array_column($it->call->outcome->nodes, 'properties')];
            $this->texts[$origin = $this->origins[$it->position] ?? -1] ??= [];
            $it->key->step === null || self::collect($answer, $this->texts[$origin]);
        }
        return $this->texts[$this->origins[$sent->position] ?? -1];
    }

    /**
     * @param array<mixed> $terms
     * @param array<string, true> $found
     */
    private static function collect(array $terms, array &$found): void
    {
        foreach ($terms as $key => $term) {
            foreach (array_filter([$key, $term], is_string(...)) as $text) {
                $found[$text] = true;
            }
            is_array($term) && self::collect($term, $found);
        }
    }

    private function learn(Exchange $exchange): void
    {
        [$key, $at] = [$exchange->key, $exchange->position];
        $statement = $key->step === null ? null : $this->open[$key->handle] ?? null;
        $this->pin($statement === null ? $key->handles : []);
        if ($key->sql !== null && $this->last !== null && $this->query($key)->reportsOnLast()) {
            $this->pinned[$this->last] = true;
        }
        $origin = $statement === null ? $this->ofConnection($exchange) : $this->ofStatement($exchange, $statement);
        $this->last = $key->step?->runsSql() ? $origin : $this->last;
        foreach (array_keys($exchange->made) as $number) {
            unset($this->open[$number]);
            $key->step === Step::Other && $this->noteDialect($exchange, $number);
        }
        if ($origin === null) {
            return;
        }
        $this->origins[$at] = $origin;
        // An error may end a transaction, and callbacks have their place among the effects.
        $outcome = $exchange->call->outcome;
        $mayFail = $key->step->runsSql() || $key->step === Step::Prepare;
        $isFalse = $mayFail && $outcome->value === false;
        if ($exchange->callbacks > 0 || $outcome->ending === Outcome::THREW || $isFalse) {
            $this->pinned[$origin] = true;
        }
        if ($exchange->kind === Exchange::EFFECT && count($exchange->made) === 1) {
            $this->states[~$at] = new Statement($statement->form ?? $this->questions[$at], $origin, ~$at);
            $this->open[array_key_first($exchange->made)] = clone $this->states[~$at];
        }
    }

    /** Returns the call's origin, if it belongs to a plain SELECT. */
    private function ofConnection(Exchange $exchange): ?int
    {
        [$key, $at] = [$exchange->key, $exchange->position];
        $isNamed = $key->step === Step::ExecuteNamed || Step::isNaming($key->name);
        $name = $isNamed ? "$key->handle " . current(array_filter($exchange->call->input, is_string(...))) : '';
        if ($key->step === Step::ExecuteNamed && isset($this->named[$name])) {
            $this->questions[$at] = $key->text;
            return $this->prepares[$at] = $this->named[$name]->position;
        }
        unset($this->named[$name]);
        // With a mode, mysqli may leave the rows on the connection.
        $hasMode = preg_match('/^mysqli(::|_)query$/', $key->name) && array_filter($exchange->call->input, is_int(...));
        $isAsking = $key->sql !== null && $key->step !== Step::Send && !$hasMode;
        if (!$isAsking || !$this->query($key)->isPlainSelect()) {
            return null;
        }
        $this->named += $isNamed ? [$name => $exchange] : [];
        $this->questions[$at] = $this->form($key);
        return $at;
    }

    private function ofStatement(Exchange $exchange, Statement $statement): int
    {
        [$key, $at] = [$exchange->key, $exchange->position];
        if ($key->step === Step::Execute) {
            $this->questions[$at] = $statement->execution($key);
        } elseif ($key->step === Step::Send) {
            $this->pinned[$statement->origin] = true;
        } elseif ($key->step->adjusts()) {
            $this->adjustments[$statement->form][$statement->bare($key)] ??= $exchange;
        }
        if ($key->step !== Step::Execute && $key->step !== Step::BindInput && $key->step !== Step::BindOutput) {
            $this->runs[$statement->run][] = $exchange;
        }
        $statement->pass($exchange);
        $this->states[$at] = clone $statement;
        return $statement->origin;
    }

    /** @param list<int> $handles */
    private function pin(array $handles): void
    {
        foreach ($handles as $number) {
            $this->pinned += isset($this->open[$number]) ? [$this->open[$number]->origin => true] : [];
        }
    }

    private function noteDialect(Exchange $exchange, int $number): void
    {
        $source = current($exchange->call->input);
        $schemes = ['mysql' => Dialect::Mysql, 'pgsql' => Dialect::Pgsql, 'sqlite' => Dialect::Sqlite];
        $dialect = $schemes[is_string($source) ? explode(':', $source)[0] : ''] ?? Dialect::Unknown;
        $this->dialects[$number] = ($this->dialects[$number] ?? $dialect) === $dialect ? $dialect : Dialect::Unknown;
    }
}
