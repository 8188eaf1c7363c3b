<?php

declare(strict_types=1);

namespace Asis\Tape;

use Asis\Values\Handles;

/** Has the extension repeat the calls that a built-in made back into the code, and checks how each ends. */
final class CallbackRunner
{
    /** The code of the project's that a built-in ran, and that could not be run again. */
    public ?string $missed = null;

    public function __construct(
        private readonly Callables $callables,
        private readonly Handles $handles,
        private readonly Effects $effects,
        private readonly Diagnosis $diagnosis,
    ) {
    }

    /**
     * Asks for the callbacks that are `$left`, one at a time, and then gives the built-in's answer.
     *
     * @param list<mixed> $operands The built-in's receiver, if any, and its arguments.
     * @param \Closure(): (array<string, mixed>|null) $answer
     * @return array<string, mixed>|null In the extension's form.
     */
    public function run(Exchange $builtin, array $operands, int $left, \Closure $answer): ?array
    {
        $callback = $left === 0 ? null : $this->effects->next();
        if (($method = Lacked::gained($callback ?? $builtin)) !== null) {
            $name = $builtin->call->function;
            return $this->diagnosis->depart("$name had no such method to call", "$name may call $method");
        }
        if ($left === 0) {
            return $answer();
        }
        if ($callback?->kind !== Exchange::CALLBACK) {
            return $this->diagnosis->depart($callback?->key->text ?? 'no more', $builtin->key->text . ' calls back');
        }
        $this->effects->advance();
        [$name, $through] = [$callback->call->function, $callback->call->hidden['through'] ?? null];
        [$object, $passed] = $callback->operands($this->handles, $builtin->made);
        $closure = match (true) {
            $through !== null => null,
            $object !== null => Callables::of($object, $name),
            default => $this->callables->find($callback, $operands, current($passed)),
        };
        if ($closure === null) {
            $way = $through === null || $through === $name ? '' : " through $through";
            $this->missed ??= "{$builtin->call->function} calls $name$way";
            return $this->diagnosis->depart($this->missed, 'it cannot be called');
        }
        // Any of them may be taken by reference.
        $variables = [];
        foreach ($passed as &$argument) {
            $variables[] = &$argument;
        }
        $then = fn (mixed $result, ?\Throwable $thrown): ?array
            => $this->endsAlike($callback, $object, $result, $thrown)
                ? $this->run($builtin, $operands, $left - 1, $answer)
                : null;
        return ['callback' => $closure, 'arguments' => $variables, 'then' => $then];
    }

    private function endsAlike(Exchange $callback, ?object $object, mixed $result, ?\Throwable $thrown): bool
    {
        // A tape of format 2 does not say how a callback ended.
        if ($callback->call->hidden === []) {
            return true;
        }
        $name = $thrown === null ? Callbacks::RETURN : Callbacks::THROW;
        $key = CallKey::live($name, null, [$thrown ?? $result, ...array_filter([$object])], [], $this->handles);
        if ($this->effects->take($key) !== null) {
            return true;
        }
        [$within, $recorded] = ["in {$callback->call->function}", $this->effects->next()?->key->text];
        $this->diagnosis->depart("$within: $recorded", "$within: $key->text");
        return false;
    }
}
