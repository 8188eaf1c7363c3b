<?php

declare(strict_types=1);

namespace Asis\Tests\Tape;

use Asis\Fixtures\Decoder;
use Asis\Runtime\Sinks;
use Asis\Tape\Environment;
use Asis\Tape\Tape;
use Asis\Values\Handles;
use PHPUnit\Framework\TestCase;

/** Puts calls to a tape, as the extension does. */
abstract class TapeTestCase extends TestCase
{
    /** The extension's codes. */
    protected const READ = 1;
    protected const FETCH = 2;
    protected const EFFECT = 3;
    protected const HASH = 4;

    /** What call() gives if the tape has no answer. */
    protected const STOPPED = 'no answer';

    protected Tape $tape;

    protected function tearDown(): void
    {
        Sinks::$patterns = [];
    }

    /**
     * @param list<array<string, mixed>> $exchanges
     * @param array<string, mixed> $entry The observation's other fields.
     */
    protected function play(array $exchanges, array $entry = []): void
    {
        $observation = Decoder::call(['tape' => $exchanges] + $entry);
        $this->tape = new Tape($observation, new Handles([]), new Environment($observation));
    }

    /**
     * @param list<mixed> $arguments
     * @param array<string, mixed> $hidden
     */
    protected function call(int $kind, string $name, array $arguments = [], array $hidden = []): mixed
    {
        $answer = $this->tape->answer($name, $kind, null, $arguments, $hidden, false);
        return $answer === null ? self::STOPPED : $answer['gives'];
    }

    /** @return array{string, string}|null What was recorded, and what the code did instead. */
    protected function departure(bool $ranToItsEnd = true): ?array
    {
        $departure = $this->tape->departure($ranToItsEnd);
        return $departure === null ? null : [$departure->before, $departure->after];
    }

    /** @return array<string, mixed> */
    protected static function unlink(string $path): array
    {
        return ['effect' => 'unlink', 'input' => [$path], 'output' => true];
    }

    /** @return array<string, mixed> */
    protected static function stream(int $handle): array
    {
        return ['@opaque' => 'resource', '@handle' => $handle];
    }

    /** @return array<string, mixed> */
    protected static function fopen(string $path, int $handle): array
    {
        return ['effect' => 'fopen', 'input' => [$path, 'r+'], 'output' => self::stream($handle)];
    }
}
