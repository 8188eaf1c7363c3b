<?php

declare(strict_types=1);

namespace Asis\Tape;

use Asis\Engine;
use Asis\Fence;
use Asis\Fixtures\Text;

/** The effects that the user has chosen not to compare, such as writes to a log. None is carried out. */
final class Sinks
{
    /** @var list<string> Names of built-ins, and paths of files, with `*` for any characters. */
    public static array $patterns = [];

    /** @var array<int, true> The tape's numbers for ignored streams. */
    private array $recorded = [];

    /** @var array<int, true> By resource id. */
    private array $live = [];

    /** For a test that has no tape. */
    public static function listen(): void
    {
        $sinks = new self();
        $answer = static fn (string $name, int $kind, ?object $receiver, array $arguments): ?array
            => $sinks->answer($name, $arguments);
        if (Fence::isUp()) {
            Engine\answer_with(self::$patterns === [] ? null : $answer);
        }
    }

    /** @param list<mixed> $arguments */
    public static function covers(string $function, array $arguments): bool
    {
        $isReading = $function === 'fopen' && in_array($arguments[1] ?? '', ['r', 'rb', 'rt'], true);
        $writes = Builtin::has($function, 'writes-path') && !$isReading;
        $path = $writes && is_string($arguments[0]) ? $arguments[0] : '';
        $relative = str_starts_with($path, Text::$root . '/') ? substr($path, strlen(Text::$root) + 1) : $path;
        foreach (self::$patterns as $pattern) {
            $form = '/^' . str_replace('\*', '.*', preg_quote($pattern, '/')) . '$/isD';
            if (preg_grep($form, array_filter([$function, $path, $relative])) !== []) {
                return true;
            }
        }
        return false;
    }

    public function drops(Exchange $exchange): bool
    {
        if (self::$patterns === []) {
            return false;
        }
        $isDropped = isset($this->recorded[$exchange->question->handle])
            || self::covers($exchange->call->function, array_values($exchange->call->input));
        $this->recorded = $isDropped
            ? $this->recorded + $exchange->made
            : array_diff_key($this->recorded, $exchange->made);
        return $isDropped;
    }

    /**
     * @param list<mixed> $arguments
     * @return array{gives: mixed}|null What the built-in gives when it succeeds.
     */
    public function answer(string $function, array $arguments): ?array
    {
        $isOnStream = is_resource($arguments[0] ?? null) && isset($this->live[get_resource_id($arguments[0])]);
        if (self::$patterns === [] || (!$isOnStream && !self::covers($function, $arguments))) {
            return null;
        }
        if ($function === 'fopen') {
            $this->live[get_resource_id($stream = Engine\stream())] = true;
            return ['gives' => $stream];
        }
        $writes = in_array($function, ['fwrite', 'fputs', 'file_put_contents'], true) && is_string($arguments[1]);
        return ['gives' => $writes ? strlen($arguments[1]) : true];
    }
}
