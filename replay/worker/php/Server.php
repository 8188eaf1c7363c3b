<?php

declare(strict_types=1);

namespace Asis\Worker;

use Asis\Fixtures\Decoder;
use Asis\Worker\Intent\Fenced;
use Asis\Worker\Jobs\Carving;
use Asis\Worker\Jobs\Declarations;
use Asis\Worker\Jobs\Derived;
use Asis\Worker\Jobs\Loading;
use Asis\Worker\Jobs\Mutants;
use Asis\Worker\Jobs\Probe;
use Asis\Worker\Jobs\Recordings;
use Asis\Worker\Jobs\Requests;
use Asis\Worker\Jobs\Stories;
use Asis\Worker\Jobs\Suite;
use Asis\Worker\Protocol\Json;

/** Answers asis: one line of JSON for each that it reads. `src/jobs/` has the type of each job and answer. */
final class Server
{
    public static function serve(): void
    {
        // What every fork needs is compiled once, here.
        foreach ([...glob(dirname(__DIR__) . '/*/[A-Z]*.php'), ...glob(__DIR__ . '/*/[A-Z]*.php')] as $file) {
            require_once $file;
        }
        while (($line = fgets(STDIN)) !== false) {
            ['name' => $name, 'job' => $job] = Decoder::json($line);
            Json::answer(self::work($name, $job));
        }
    }

    /**
     * A job's fields are the named arguments of what does it.
     *
     * @param array<string, mixed> $job
     */
    private static function work(string $name, array $job): mixed
    {
        return match ($name) {
            'Start' => Loading::start(...$job),
            'Load' => Loading::load(...$job),
            'TryStep' => Loading::tryStep(...$job),
            'Undefined' => Declarations::undefined(...$job),
            'Lineages' => Declarations::lineages(...$job),
            'Signatures' => Declarations::signatures(...$job),
            'Probe' => Probe::examineAll(...$job),
            'Confirm' => Probe::confirmAll(...$job),
            'Sequence' => Suite::sequence(...$job),
            'Replay' => Suite::replay(...$job),
            'Rejudge' => Suite::rejudge(...$job),
            'CompareRequests' => Recordings::compare(...$job),
            'ProbeRequest' => Requests::probe(...$job),
            'Tell' => Stories::tell(...$job),
            'ProbeStory' => Stories::probe(...$job),
            'Survey' => Carving::survey(...$job),
            'Follow' => Carving::follow(...$job),
            'Plan' => Carving::plan(...$job),
            'Carve' => Carving::carve(...$job),
            'Explain' => Requests::explain(...$job),
            'Derive' => Derived::all(...$job),
            'ExpectMutants' => Mutants::expect(...$job),
            'TryMutants' => Mutants::tryAll(...$job),
            'NameFunction' => Fenced::name(...$job),
            'Adopt' => Fenced::adopt(...$job),
            'OutlineRule' => Fenced::outline(...$job),
            'TryExample' => Fenced::example(...$job),
            'TryObservation' => Fenced::observation(...$job),
            'LastStep' => Fenced::lastStep(...$job),
        };
    }
}
