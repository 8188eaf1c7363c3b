<?php

declare(strict_types=1);

namespace Asis;

use Asis\Runtime\Fence;
use Asis\Runtime\Monitor;
use Asis\Tape\SinkFilter;
use Asis\Values\Node;
use Asis\Values\Properties;
use Asis\Values\Untraced;
use Asis\Values\Viewpoint;
use PHPUnit\Framework\TestCase;

/**
 * The base of tests that lock current behaviour, bugs included.
 *
 * Besides its own assertions, each test demands that the code prints nothing, raises no warning,
 * changes no global or setting, makes no outside call and does not exit, unless it says so.
 */
abstract class CurrentBehaviourTestCase extends TestCase
{
    private const CHANGED = Observed::CHANGED;

    /** False where the tests are whole requests. */
    protected bool $loadsProject = true;

    private ?Monitor $monitor = null;
    private string $expectedOutput = '';

    /** Whether no code of the project's has run since cycles were collected, which takes long in a large suite. */
    private bool $isSwept = false;

    protected function setUp(): void
    {
        $stray = Fence::stopped();
        ExitGuard::$stray ??= $stray;
        if ($this->loadsProject) {
            Boot::loadProject();
        }
        ExitGuard::$activity = $this->toString();
        [$this->monitor, $this->isSwept] = [new Monitor(), false];
        SinkFilter::listen();
        Fence::guard($this);
    }

    protected function assertPostConditions(): void
    {
        $this->monitor->finish();
        $this->sweep();
        $surprises = [...$this->monitor->warnings, ...$this->monitor->leaks, Fence::stopped()];
        array_push($surprises, ...array_keys($this->monitor->changedSettings));
        self::assertSame([], array_filter($surprises), self::CHANGED . ' The call has a new warning or effect.');
        $printed = $this->monitor->printed;
        self::assertSame($this->expectedOutput, $printed, self::CHANGED . ' The output differs.');
    }

    protected function tearDown(): void
    {
        $this->monitor?->finish();
        $this->sweep();
        Fence::guard(null);
        Fence::stopped();
        $this->monitor = null;
        ExitGuard::$activity = null;
    }

    private function sweep(): void
    {
        $this->isSwept || Fence::cleanUp(Fence::collectGarbage(...));
        $this->isSwept = true;
    }

    /**
     * Runs the rest of the test under the settings that the call was recorded with.
     *
     * @param array<string, string> $settings
     */
    final protected function useSettings(array $settings): void
    {
        $this->monitor->finish();
        $this->monitor = new Monitor($settings);
    }

    /** Demands that the test prints exactly this. */
    final protected function expectPrinted(string $output): void
    {
        $this->expectedOutput = $output;
    }

    /** Demands an exception of exactly this class, with this message and code and no other state. */
    final protected static function assertThrows(string $class, string $message, \Closure $call, int $code = 0): void
    {
        $thrown = self::thrownBy($call, $class);
        self::assertSame(
            ['class' => $class, 'message' => $message, 'code' => $code, 'previous' => null],
            ['class' => $thrown::class] + Properties::of($thrown::class)->read($thrown)[0],
            self::CHANGED,
        );
    }

    /** The same, whatever the exception's class keeps private. */
    final protected static function assertRaises(string $class, string $message, \Closure $call, int $code = 0): void
    {
        $shown = ['message' => $message, 'code' => $code, 'previous' => null];
        self::assertObjectShows($class, $shown, self::thrownBy($call, $class));
    }

    /**
     * Demands an object of exactly this class, of which a caller sees exactly these properties.
     *
     * @param array<mixed> $properties
     */
    final protected static function assertObjectShows(string $class, array $properties, mixed $object): void
    {
        self::assertSame($class, get_debug_type($object), self::CHANGED);
        $hidden = (new Viewpoint(static fn (): bool => false))->hidden($class);
        $shown = array_diff_key(Properties::of($class)->read($object)[0], $hidden);
        $nodes = [new Node(Node::OBJECT, $class, [], $properties), new Node(Node::OBJECT, $class, [], $shown), null];
        $ignored = Untraced::ignoredProperties(...$nodes);
        [$properties, $shown] = [array_diff_key($properties, $ignored), array_diff_key($shown, $ignored)];
        self::assertSame($properties, array_replace(array_intersect_key($properties, $shown), $shown), self::CHANGED);
    }

    private static function thrownBy(\Closure $call, string $class): \Throwable
    {
        $thrown = null;
        $status = Fence::call(static function () use ($call, &$thrown): void {
            try {
                $call();
            } catch (\Throwable $caught) {
                $thrown = $caught;
            }
        });
        self::assertNull(Fence::stopped() ?? $status, self::CHANGED . ' The call exits or makes an outside call.');
        self::assertNotNull($thrown, self::CHANGED . " It no longer throws $class.");
        return $thrown;
    }

    /** Replays one entry of observations/FOLDER/observations.json and compares its whole outcome. */
    final protected function assertBehavesAsObserved(string $folder, string $id): void
    {
        $needsProcess = !$this->loadsProject && Preloads::affectRequests();
        $failure = $needsProcess ? Observed::failureInNewProcess($folder, $id) : Observed::failure($folder, $id);
        if ($needsProcess && class_exists(\SebastianBergmann\CodeCoverage\Driver\Driver::class, false)) {
            // Only this process can count the covered lines. It comes last, as it replaces the environment.
            Observed::failure($folder, $id);
        }
        $this->failWith($failure);
    }

    /** The same for a whole request, which is replayed in a new process. */
    final protected function assertRespondsAsObserved(string $folder, string $id): void
    {
        $this->failWith(Observed::failureInNewProcess($folder, $id));
    }

    private function failWith(?string $failure): void
    {
        $failure === null ? $this->addToAssertionCount(1) : self::fail($failure);
    }
}
