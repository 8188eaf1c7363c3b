<?php

declare(strict_types=1);

namespace Asis\Tape;

use Asis\Runtime\Builtin;
use Asis\Sql\Step;

/** A statement or result of a plain SELECT: what has been bound to it, and how far its rows have been read. */
final class Statement
{
    /** @var array<string, string> The calls that bound its parameters, by what each sets. */
    private array $inputs = [];

    /** @var array<string, string> The same for its columns and its fetch mode. */
    public array $outputs = [];

    /** @var array<string, list<bool>> For the variables that each call has bound, whether rows go into them. */
    private array $variables = [];

    /** The position of the last recorded call of its run that has been made. */
    public int $cursor;

    public bool $isClosed = false;

    /** Whether its rows are still on the connection. */
    public bool $isUnbuffered = false;

    /**
     * @param string $form Of the call that sent its SQL.
     * @param int $origin The position of that call.
     * @param int $run The position of the call that made or last executed it, inverted for one that made it.
     */
    public function __construct(public readonly string $form, public readonly int $origin, public int $run)
    {
        $this->cursor = max($run, ~$run);
    }

    /** A call on it, whatever its number, and whatever is in the variables that the call does not read. */
    public function bare(CallKey $key): string
    {
        $arguments = self::arguments($key);
        $unread = match (true) {
            str_ends_with($key->name, 'bind_result') => $arguments,
            str_ends_with($key->name, 'bind_param') => array_slice($arguments, 1, null, true),
            Builtin::has($key->name, 'exchanges-bound') => $this->columnsAmong($arguments),
            default => [],
        };
        $arguments = array_replace($arguments, array_fill_keys(array_keys($unread), '&'));
        return "$key->name(" . implode(', ', $arguments) . ')';
    }

    /** @return list<string> But for the statement itself. */
    private static function arguments(CallKey $key): array
    {
        return array_slice($key->arguments, str_contains($key->name, '::') ? 0 : 1);
    }

    /**
     * The bound variables follow a call's own arguments. If their number is unexpected, none is told apart.
     *
     * @param list<string> $arguments
     * @return array<int, bool>
     */
    private function columnsAmong(array $arguments): array
    {
        $kinds = array_merge(...array_values($this->variables));
        $places = array_keys(preg_grep('/^\[/', $arguments, PREG_GREP_INVERT));
        return count($places) === count($kinds) ? array_filter(array_combine($places, $kinds)) : [];
    }

    /** All that decides which rows this call of execute() gives. */
    public function execution(CallKey $key): string
    {
        return implode(' ', [$this->form, ...array_values($this->inputs), $this->bare($key)]);
    }

    /** Notes that it has been given this call. */
    public function pass(Exchange $exchange): void
    {
        [$name, $step] = [$exchange->call->function, $exchange->key->step];
        $isForOne = preg_match('/::bind(Value|Param|Column)$/', $name) === 1;
        $slot = $isForOne ? var_export(current($exchange->call->input), true) : $name;
        $bound = match (true) {
            str_ends_with($name, 'bind_result') => count(self::arguments($exchange->key)),
            str_ends_with($name, 'bind_param') => count(self::arguments($exchange->key)) - 1,
            default => (int) ($isForOne && !str_ends_with($name, 'Value')),
        };
        if ($bound > 0) {
            $this->variables["$name $slot"] = array_fill(0, $bound, $step === Step::BindOutput);
        }
        if ($step === Step::BindInput) {
            $this->inputs[$slot] = $this->bare($exchange->key);
            $this->inputs = str_ends_with($name, '::clear') ? [] : $this->inputs;
            ksort($this->inputs, SORT_STRING);
        } elseif ($step === Step::BindOutput) {
            $this->outputs[$slot] = $this->bare($exchange->key);
            ksort($this->outputs, SORT_STRING);
        } elseif ($step === Step::Execute) {
            $this->run = $this->cursor = $exchange->position;
            $this->isUnbuffered = str_starts_with($name, 'mysqli');
        } elseif ($step === Step::Release) {
            [$this->cursor, $this->isUnbuffered] = [PHP_INT_MAX, false];
            $this->isClosed = str_ends_with($name, 'close');
        } elseif ($exchange->kind !== Exchange::READ) {
            $this->cursor = $exchange->position;
            $this->isUnbuffered = $this->isUnbuffered && $step !== Step::Store;
        }
    }
}
