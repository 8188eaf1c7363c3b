<?php

declare(strict_types=1);

namespace Asis\Worker\Stories;

use Asis\Calls\Story;
use Asis\Failures\Unavailable;
use Asis\Fixtures\Observation;
use Asis\Runtime\ProjectRoot;
use Asis\Source\Classes;
use Asis\Values\Viewpoint;

/** One call into the project as a story would make it, with its live values. */
final class Crossing
{
    /** Its values are yet to be described. */
    public readonly Observation $step;

    /** @param array<mixed> $input By parameter. */
    public function __construct(string $function, public ?object $receiver = null, public array $input = [])
    {
        $this->step = new Observation();
        $this->step->function = $function;
    }

    public static function loading(string $file): self
    {
        $crossing = new self(Story::LOAD, null, ['file' => ProjectRoot::relative($file)]);
        $crossing->step->isDiscarded = true;
        return $crossing;
    }

    /** @param array<string, mixed> $call As the extension's crossings.c describes it. */
    public static function of(array $call, Viewpoint $view): self
    {
        [$declarer, $method] = Classes::split($call['function']);
        $crossing = new self($call['function'], $call['this'] ?? $call['through'] ?? null);
        $function = isset($call['closure']) ? new \ReflectionFunction($call['closure']) : null;
        if ($function !== null) {
            $isCalledAsSuch = $function->isAnonymous() || $view->idOf($call['closure']) !== null;
            $crossing = $isCalledAsSuch
                ? new self('Closure::__invoke', $call['closure'])
                : new self($call['function'], $function->getClosureThis());
        }
        $function ??= $declarer === null
            ? new \ReflectionFunction($method)
            : Classes::member($declarer, $method) ?? throw Unavailable::missing('it is no method');
        $class = $call['class'] ?? null;
        if (isset($call['this']) && strtolower($method) === '__construct' && $view->idOf($call['this']) === null) {
            [$class, $crossing->receiver] = [$call['this']::class, null];
        } elseif (array_key_exists('through', $call) && !method_exists($class, '__construct')) {
            // The object on which the static method was called is gone, and any other will do.
            $crossing->receiver ??= (new \ReflectionClass($class))->newInstanceWithoutConstructor();
        }
        $label = $class === null || $crossing->receiver !== null ? null : Classes::labels($class)[0];
        $crossing->step->class = $label === $declarer ? null : $label;
        $crossing->step->strictTypes = $call['isStrict'];
        $crossing->take($call['arguments'], $function);
        return $crossing;
    }

    /** @param array<mixed> $arguments By position, or by name if they were passed so. */
    private function take(array $arguments, \ReflectionFunctionAbstract $function): void
    {
        $parameters = array_slice($function->getParameters(), 0, $function->isVariadic() ? -1 : null);
        foreach ($arguments as $key => $value) {
            $name = is_int($key) ? $parameters[$key]->name ?? $key - count($parameters) : $this->step->named[] = $key;
            if (\ReflectionReference::fromArrayElement($arguments, $key)) {
                $this->input[$name] = &$arguments[$key];
            } else {
                $this->input[$name] = $value;
            }
        }
    }
}
