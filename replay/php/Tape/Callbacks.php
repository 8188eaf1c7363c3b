<?php

declare(strict_types=1);

namespace Asis\Tape;

use Asis\Values\Closures;

/** Calls back the functions that the code gave to curl, as curl did. */
final class Callbacks
{
    /** @var array<int, array<string, mixed>> For each handle's object, its callables by their names on the tape. */
    private array $known = [];

    /** @param list<mixed> $arguments */
    public function remember(string $function, array $arguments): void
    {
        if (!str_starts_with($function, 'curl_setopt')) {
            return;
        }
        foreach ($function === 'curl_setopt' ? [$arguments[2]] : $arguments[1] as $value) {
            $names = match (true) {
                $value instanceof \Closure
                    => preg_replace('/^(?:.*::)?(.*)\(\.\.\.\)$/sD', '$1', Closures::read($value)[0]),
                is_object($value) => ['__invoke'],
                is_array($value) && is_string($value[1] ?? null) => [$value[1]],
                default => is_string($value) ? [preg_replace('/^.*::/s', '', $value)] : [],
            };
            $this->known[spl_object_id($arguments[0])] ??= [];
            foreach ($names as $name) {
                $this->known[spl_object_id($arguments[0])][$name] = $value;
            }
        }
    }

    /** The call to make, if `$function` is one that calls back and the code has named the callback. */
    public function during(string $function, Exchange $exchange, Handles $handles): ?\Closure
    {
        if ($function !== 'curl_exec' && $function !== 'curl_multi_exec') {
            return null;
        }
        $arguments = $exchange->arguments($handles);
        $handle = is_object($arguments[0] ?? null) ? spl_object_id($arguments[0]) : 0;
        $callable = $this->known[$handle][$exchange->call->function] ?? null;
        // curl may call a private method.
        $scope = is_array($callable) ? $callable[0] : null;
        return $callable === null
            ? null
            : \Closure::bind(static fn (): mixed => $callable(...$arguments), null, $scope);
    }
}
