<?php

declare(strict_types=1);

namespace Asis\Tape;

use Asis\Fixtures\Observation;

/** The environment of a recorded request, for the calls that its tape does not hold. */
final class Environment
{
    /** What PHP itself adds to $_SERVER. The rest came from the web server, and getenv() finds it. */
    private const ADDED = '/^(PHP_SELF|PHP_AUTH_(USER|PW|DIGEST)|REQUEST_TIME(_FLOAT)?|argv|argc)$/D';

    /** @var array<string, ?string>|null Null for a value that is not stored; or for all, if none is known. */
    private ?array $variables;

    /** @var array<string, mixed>|null Null if they were not recorded. */
    private readonly ?array $ofServer;

    /** @var array<string, true> */
    private array $changed = [];

    public function __construct(private readonly Observation $observation)
    {
        $this->variables = $observation->php['environment'] ?? null;
        $server = $observation->state['globals']['_SERVER'] ?? null;
        $this->ofServer = match (true) {
            in_array($observation->sapi, ['cli', 'cli-server'], true) => [],
            is_array($server) => array_diff_key($server, array_flip(preg_grep(self::ADDED, array_keys($server)))),
            default => null,
        };
    }

    /** A variable has the value that the tape gives for it, also before and after that point. */
    public function learn(Exchange $exchange): void
    {
        [$name] = array_values($exchange->call->input) + [null];
        if (!is_string($name) || $this->variables === null) {
            return;
        }
        $value = $exchange->call->outcome->value;
        if ($exchange->call->function === 'putenv') {
            $this->changed[explode('=', $name)[0]] = true;
        } elseif ($exchange->call->function === 'getenv' && is_string($value) && !isset($this->changed[$name])) {
            $learnt = array_intersect_key([$name => $value], $this->variables);
            $this->variables = array_replace($this->variables, $learnt);
        }
    }

    /**
     * Puts it in the place of this machine's, for autoloaders and for superglobals that the recorded
     * code never named. The process is good for one request.
     */
    public function install(): void
    {
        if ($this->variables === null) {
            return;
        }
        $known = array_filter($this->variables, is_string(...));
        foreach (array_keys(getenv() + $known) as $name) {
            $name === '' || putenv(isset($known[$name]) ? "$name=$known[$name]" : (string) $name);
        }
        $given = $this->observation->state['globals'] ?? [];
        $order = $this->observation->php['settings']['variables_order'] ?? '';
        $_ENV = isset($given['_ENV']) ? $_ENV : (str_contains($order, 'E') ? $known : []);
        $_SERVER = isset($given['_SERVER']) ? $_SERVER : $known;
        $_REQUEST = isset($given['_REQUEST']) ? $_REQUEST : array_replace_recursive($_GET, $_POST);
    }

    /** For each putenv() that the tape has answered. */
    public function put(string $assignment): void
    {
        [$name, $value] = explode('=', $assignment, 2) + [1 => null];
        if ($this->variables !== null) {
            unset($this->variables[$name]);
            $this->variables += $value === null ? [] : [$name => $value];
        }
    }

    /**
     * @param list<mixed> $arguments Of getenv().
     * @return array{gives: mixed}|null
     */
    public function answer(array $arguments): ?array
    {
        [$name, $isLocal] = $arguments + [null, false];
        $server = $isLocal ? [] : $this->ofServer;
        if ($this->variables === null || $server === null || $this->withholds($arguments)) {
            return null;
        }
        $all = $server + $this->variables;
        return ['gives' => $name === null ? $all : $all[(string) $name] ?? false];
    }

    /** @param list<mixed> $arguments Of getenv(). */
    public function withholds(array $arguments): bool
    {
        $unknown = array_map(strval(...), array_keys($this->variables ?? [], null, true));
        return isset($arguments[0]) ? in_array($arguments[0], $unknown, true) : $unknown !== [];
    }
}
