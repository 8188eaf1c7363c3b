<?php

declare(strict_types=1);

namespace Asis;

use Asis\Runtime\Fence;
use Asis\Runtime\ProjectRoot;

/** The project's files that the runner's script has loaded before any bootstrap: Composer's `autoload.files`. */
final class Preloads
{
    /** Composer's folder, from the project's root. */
    public static string $vendor = 'vendor';

    /**
     * Loading them again would do nothing, so this fails as the loading itself would have.
     *
     * @param list<array{file: string, declarationsOnly?: bool}> $steps
     */
    public static function assertLoaded(array $steps): void
    {
        [$stopped, $autoloader] = [Fence::stoppedEarly(), self::$vendor . '/autoload.php'];
        if ($stopped !== null && in_array($autoloader, array_column($steps, 'file'), true)) {
            throw new \RuntimeException("Cannot load $autoloader: it makes an outside call, $stopped.");
        }
    }

    /** Whether a request would find done what it did itself when it was recorded. */
    public static function affectRequests(): bool
    {
        [$root, $vendor] = [ProjectRoot::$today . '/', ProjectRoot::path(self::$vendor) . '/'];
        $isProjects = static fn (string $file): bool => str_starts_with($file, $root)
            && !str_starts_with($file, $vendor) && !str_contains(substr($file, strlen($root) - 1), '/vendor/');
        $files = get_included_files();
        $start = array_search($vendor . 'autoload.php', $files, true);
        $end = array_search(__DIR__ . '/bootstrap.php', $files, true);
        $early = $start === false ? [] : array_slice($files, $start, max(0, $end - $start));
        $isOfSuite = static fn (string $file): bool => str_starts_with($file, dirname(__DIR__) . '/');
        return Fence::stoppedEarly() !== null
            || array_filter($early, static fn (string $it): bool => $isProjects($it) && !$isOfSuite($it)) !== [];
    }
}
