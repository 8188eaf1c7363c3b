<?php

declare(strict_types=1);

namespace Asis\Runtime;

use Asis\Engine;

/** Watches what a call prints, warns of and leaves behind, and then undoes what it left. */
final class Monitor
{
    private const INCLUDES = ['include', 'include_once', 'require', 'require_once'];

    public string $printed = '';

    /** @var list<string> */
    public array $warnings = [];

    /** @var list<string> What the call changed outside its arguments, such as "the global $user". */
    public array $leaks = [];

    /** @var array<string, mixed> */
    public array $changedSettings = [];

    /** Whether error_get_last() is told of the errors that are collected. That takes the extension. */
    public bool $keepsErrors = false;

    public readonly Settings $settings;
    private readonly int $bufferLevel;
    private ?\Closure $handler;

    /** @var array<mixed> */
    private readonly array $globals;

    /**
     * @param array<string, string> $ini
     * @param array<string, mixed> $ownGlobals By name, those that are compared and restored elsewhere.
     */
    public function __construct(array $ini = [], private readonly array $ownGlobals = [])
    {
        $this->globals = $this->globals();
        $this->settings = new Settings($ini);
        set_error_handler($this->handler = $this->onError(...));
        ob_start(function (string $text, int $phase): string {
            $this->printed .= $phase & PHP_OUTPUT_HANDLER_CLEAN ? '' : $text;
            return '';
        });
        $this->bufferLevel = ob_get_level();
    }

    private function onError(int $level, string $message, string $file, int $line): bool
    {
        // Loading code is not behaviour: these come up once, for whichever call loads the file.
        $caller = $level === E_DEPRECATED ? debug_backtrace(DEBUG_BACKTRACE_IGNORE_ARGS, 2)[1]['function'] ?? '' : '';
        $isReported = isset(ErrorLevels::NAMES[$level]) && error_reporting() & $level;
        if ($isReported && !in_array($caller, self::INCLUDES, true)) {
            $this->warnings[] = ErrorLevels::NAMES[$level] . ": $message";
            $this->keepsErrors && Engine\set_last_error($level, $message, $file, $line);
        }
        // PHP's own handler prints nothing of a silenced error, and keeps it for error_get_last().
        return $level !== E_USER_ERROR && (error_reporting() & $level) !== 0;
    }

    /** May be called again, to no effect. */
    public function finish(): void
    {
        if ($this->handler === null) {
            return;
        }
        if (ob_get_level() !== $this->bufferLevel) {
            $this->leaks[] = 'the output buffers';
        }
        // What the call left may run code as it goes: an output callback, a destructor, a `finally`.
        Fence::cleanUp($this->closeBuffers(...));
        Fence::cleanUp($this->removeHandlers(...));
        $this->changedSettings = $this->settings->restore();
        Fence::cleanUp($this->restoreGlobals(...));
    }

    private function closeBuffers(): void
    {
        while (ob_get_level() >= $this->bufferLevel && @ob_end_flush()) {
            continue;
        }
    }

    private function removeHandlers(): void
    {
        for ($removed = 0; $removed < 100; $removed++) {
            $top = set_error_handler(null);
            restore_error_handler();
            restore_error_handler();
            if ($top === $this->handler || $top === null) {
                break;
            }
        }
        if ($removed > 0 || $top === null) {
            $this->leaks[] = 'the error handler';
        }
        $this->handler = null;
    }

    /** @return array<mixed> Copies, not references. */
    private function globals(): array
    {
        $values = [];
        foreach ($GLOBALS as $name => $value) {
            $values[$name] = $value;
        }
        return array_diff_key($values, $this->ownGlobals);
    }

    private function restoreGlobals(): void
    {
        foreach ($this->globals() + $this->globals as $name => $_) {
            [$before, $now] = [$this->globals[$name] ?? null, $GLOBALS[$name] ?? null];
            if ($before !== $now && !(is_float($before) && is_nan($before))) {
                $this->leaks[] = "the global \$$name";
                $GLOBALS[$name] = $before;
            }
            if (!array_key_exists($name, $this->globals)) {
                unset($GLOBALS[$name]);
            }
        }
    }
}
