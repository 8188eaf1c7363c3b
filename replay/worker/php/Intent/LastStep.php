<?php

declare(strict_types=1);

namespace Asis\Worker\Intent;

use Asis\Calls\Replay;
use Asis\Fixtures\Observation;
use Asis\Source\Classes;

/** The last step of a story as a call of its own, with its objects as the earlier steps leave them. */
final class LastStep
{
    /** @var array{?object, array<mixed>}|null */
    private static ?array $given = null;

    public static function of(Observation $story): Call
    {
        $step = $story->steps[array_key_last($story->steps)];
        $method = Classes::split($step->function)[1];
        $callee = new Callee($step->class === null ? $step->function : "$step->class::$method");
        [$named, $step->input] = [$step->named, [$step->receiver, $step->input]];
        [$step->function, $step->class, $step->receiver] = [self::class . '::take', null, null];
        [$step->named, $step->viaParent, $story->isRetold] = [[], false, true];
        Replay::of($story);
        [$receiver, $input] = self::$given ?? throw new Mistake('its story no longer gets this far');
        $arguments = [];
        foreach ($input as $name => $value) {
            $arguments[in_array($name, $named, true) ? $name : count($arguments)] = $value;
        }
        return new Call($callee, $receiver, $arguments);
    }

    /** @param array<mixed> $input */
    public static function take(?object $receiver, array $input): void
    {
        self::$given = [$receiver, $input];
    }
}
