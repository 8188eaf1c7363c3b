<?php

declare(strict_types=1);

namespace Asis;

use Asis\Calls\Story;
use Asis\Calls\Variables;
use Asis\Failures\Display;
use Asis\Fixtures\Decoder;
use Asis\Runtime\ErrorLevels;
use Asis\Runtime\Fence;
use Asis\Runtime\Overlay;
use Asis\Runtime\ProjectRoot;
use Asis\Runtime\Sinks;
use Asis\Source\ClassFiles;
use Asis\Source\Mutant;
use Asis\Source\VirtualFile;
use Asis\Tape\Closing;
use Asis\Tape\Departure;
use Asis\Tape\Lacked;
use Asis\Values\Insides;
use Asis\Values\Intl;
use Asis\Values\Lazy;
use Asis\Values\LineNumbers;
use Asis\Values\Secrets;
use Asis\Values\Untraced;
use Asis\Values\Xml;

/** Loads the project's code inside the fence, by the steps that `asis generate` found to work. */
final class Boot
{
    /** The folder that holds the observations. */
    public static string $fixtures;

    /** @var array<string, string> This machine's, which a request replaces. */
    public static array $environment;

    /** @var array<string, mixed>|null The suite's plan, until the code is loaded by it. */
    private static ?array $plan = null;

    /** Starts the test suite whose support code is in this folder. */
    public static function suite(bool $loadsProject = true): void
    {
        self::$plan = Decoder::json(file_get_contents(__DIR__ . '/boot.json'));
        self::$fixtures = dirname(__DIR__) . '/observations';
        $root = realpath(dirname(__DIR__) . '/' . self::$plan['root']);
        Overlay::$mutant = Mutant::adopt();
        self::start($root, self::$plan['ignoreSinks'] ?? [], self::$plan['files'] ?? []);
        self::expectStories(self::$plan);
        Preloads::$vendor = self::$plan['vendor'] ?? Preloads::$vendor;
        $isPest = (self::$plan['framework'] ?? null) === 'pest';
        if ($isPest && !self::hasTests(dirname(__DIR__) . '/CurrentBehaviour')) {
            throw new \RuntimeException('The suite has no test, which Pest takes for success. Run `asis generate`.');
        }
        // PHPUnit starts a process like this for each whole request, which loads the code itself.
        if ($loadsProject && !function_exists('__phpunit_run_isolated_test')) {
            self::loadProject();
        }
    }

    private static function hasTests(string $path): bool
    {
        foreach (is_dir($path) ? new \FilesystemIterator($path) : [] as $inner) {
            if (str_ends_with("$inner", 'Test.php') || self::hasTests("$inner")) {
                return true;
            }
        }
        return false;
    }

    /** May be called again, to no effect. */
    public static function loadProject(): void
    {
        [$plan, self::$plan] = [self::$plan, null];
        if ($plan !== null) {
            Preloads::assertLoaded($plan['steps']);
            self::prepare($plan);
            Autoloaders::arrange(static fn (): array => array_map(self::step(...), $plan['steps']));
        }
    }

    /**
     * @param list<string> $ignoredSinks
     * @param array<string, mixed> $layout
     */
    public static function start(string $root, array $ignoredSinks, array $layout = []): void
    {
        self::$environment = getenv();
        ProjectRoot::$seen = ProjectRoot::$today = $root;
        ProjectRoot::pretend(null);
        Sinks::$patterns = $ignoredSinks;
        Overlay::start($layout);
        // These are first needed in the middle of a call, where the project's autoloaders may be asked first.
        $early = [
            Closing::class, Departure::class, Display::class, ErrorLevels::class, LineNumbers::class, Secrets::class,
            Insides::class, Intl::class, Lacked::class, Lazy::class, Xml::class,
        ];
        array_map(class_exists(...), $early);
        ExitGuard::install();
        Fence::coverXmlEntities();
        // These exist only once some file mentions them, which must not pass for a change.
        $superglobals = [$_SERVER, $_ENV, $_REQUEST];
        unset($superglobals);
    }

    /** @param array<string, mixed> $plan What a story needs of it, if it loads the code itself. */
    public static function expectStories(array $plan): void
    {
        Story::$prepare = static function (bool $findsClasses = true) use ($plan): void {
            Untraced::$traced = $plan['traced'] ?? null;
            $findsClasses && self::findClasses($plan['classes']);
        };
    }

    /**
     * Comes before a plan's steps. Its `classes` are files by class, for what the project's autoloaders miss.
     *
     * @param array{classes: array<string, string>, recordedRoot?: ?string, traced?: ?array<string, mixed>} $plan
     */
    public static function prepare(array $plan): void
    {
        ProjectRoot::pretend($plan['recordedRoot'] ?? null);
        Untraced::$traced = $plan['traced'] ?? null;
        Overlay::lay();
        self::findClasses($plan['classes']);
    }

    /** @param array<string, string> $files */
    private static function findClasses(array $files): void
    {
        $classes = new ClassFiles($files);
        spl_autoload_register(static function (string $class) use ($classes): void {
            foreach ($classes->of($class) as $file) {
                if (is_file(ProjectRoot::path($file))) {
                    Variables::includeGlobally(ProjectRoot::path($file));
                    return;
                }
            }
        });
    }

    /**
     * Loads one file, and returns what it printed. Throws if it does not run to its end.
     *
     * @param array{file: string, declarationsOnly?: bool, seesWorld?: bool} $step
     */
    public static function step(array $step): string
    {
        $file = ProjectRoot::path($step['file']);
        if (!is_file($file)) {
            throw new \RuntimeException("Cannot load {$step['file']}: it does not exist.");
        }
        $load = isset($step['declarationsOnly']) ? VirtualFile::runDeclarations(...) : Variables::includeGlobally(...);
        ExitGuard::$activity = "{$step['file']}, while the code was being loaded";
        $level = ob_get_level();
        $printed = '';
        ob_start();
        isset($step['seesWorld']) && Overlay::showWorld();
        try {
            $status = Fence::load(static fn () => $load($file));
        } finally {
            Overlay::lay();
            while (ob_get_level() > $level) {
                $printed = ob_get_clean() . $printed;
            }
            ExitGuard::$activity = null;
        }
        if (($stopped = Fence::stopped()) !== null) {
            throw new \RuntimeException("Cannot load {$step['file']}: it makes an outside call, $stopped.");
        }
        if ($status !== null) {
            $said = Display::quote($printed);
            throw new \RuntimeException("Cannot load {$step['file']}: it exits, after printing $said.");
        }
        return $printed;
    }
}
