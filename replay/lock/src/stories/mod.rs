//! From a driver's runs to stories: what it built and called, in order, as far as it could see.
//!
//! A run is replayed from the recording, which holds the driver's source too. Its calls fall into parts that
//! have no object in common. Those that hold by themselves run where other tests do. The rest make one story,
//! which loads the code as the driver did.

mod arrange;
mod run;
mod trial;
pub mod vouching;

use crate::corpus::Recorded;
use crate::probe::{Prober, evident_reason};
use crate::reason::Refusal;
use crate::select::Candidate;
use anyhow::Result;
use arrange::Piece;
use asis_observation::{Group, Observation, Text, Value};
use asis_suite::Boot;
use asis_tracer::model::{Gap, LoadCause};
use asis_worker::jobs::{KnownFiles, Role, Tell};
use asis_worker::{Coverage, Progress, Setup, Worker};
pub use run::{Part, Run};
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

/// Stories may take the fixtures' size divided by this.
pub const SHARE: usize = 3;

const LEAST_TO_JOIN: usize = 20;

pub struct Options<'a> {
    /// For all stories together.
    pub bytes: usize,
    pub tests_per_function: usize,
    pub is_wanted: &'a (dyn Fn(&str) -> bool + Sync),
    /// Whether the rest of the suite runs on plain PHPUnit.
    pub is_plain: bool,
    /// The outer observations that the suite has.
    pub locked: Vec<&'a Observation>,
    /// Whether a stored observation is what has become of the one with this id.
    pub is_form_of: &'a (dyn Fn(&Observation, &str) -> bool + Sync),
}

#[derive(Default)]
pub struct Runs {
    pub held: Vec<Run>,
    /// By driver, why one of its runs does not replay.
    pub refusals: BTreeMap<String, Refusal>,
}

pub fn known_files(prober: &Prober) -> KnownFiles {
    let (boot, corpus) = (prober.boot, prober.files.corpus);
    let traced = corpus.functions.values().map(|it| Text::display(&it.function.file));
    let whole = boot.steps.iter().map(|it| it.file.clone());
    let autoloaded =
        corpus.sources.iter().filter(|it| matches!(it.cause, LoadCause::Autoloaded(_)));
    let autoloaded =
        autoloaded.map(|it| Text::display(&it.file)).chain(boot.classes.values().cloned());
    let world = prober.files.texts().map(|(path, _)| path.clone());
    KnownFiles {
        loadable: traced.chain(whole).chain(world).collect(),
        autoloaded: autoloaded.collect(),
    }
}

/// Without a `recorded` run, the driver runs as it is today.
pub fn tell(
    worker: &mut Worker,
    script: &str,
    source: &[u8],
    recorded: Option<Observation>,
    files: &KnownFiles,
) -> Result<Result<Run, Refusal>> {
    let source = String::from_iter(source.iter().map(|byte| format!("%{byte:02x}")));
    let mut told = worker.ask(&Tell { script, run: recorded.as_ref(), source: &source, files })?;
    Ok(match told.failure.take() {
        Some(failure) => Err(failure.into()),
        None => Ok(Run::new(script, told, recorded.unwrap_or_default())),
    })
}

/// Replays the runs of the drivers, and of the traced scripts that are no longer there.
pub fn replay(prober: &Prober, progress: &dyn Progress) -> Result<Runs> {
    let (corpus, root) = (prober.files.corpus, &prober.project.root);
    let gone = corpus.scripts.iter().filter(|(name, _)| !root.join(name).is_file());
    let mut jobs: Vec<(&String, &[u8], &Recorded, usize)> = Vec::new();
    for (name, recorded) in corpus.drivers.iter().chain(gone) {
        let Some(source) = corpus.contents.get(name) else { continue };
        jobs.extend(
            recorded.kinds().into_iter().flatten().map(|it| (name, &source[..], recorded, it)),
        );
    }
    progress.start("Replaying drivers", jobs.len());
    let files = known_files(prober);
    let work = |worker: &mut Worker,
                (name, source, recorded, at): (&String, &[u8], &Recorded, usize)| {
        let (call, mut told) = (recorded.call(at), None);
        let has_caches = prober.boot.has_caches();
        let forms = prober.files.forms(&call, |it| Some(Observation::flat(it)));
        let is_exact =
            evident_reason(&call).is_none() && !call.outcome.gaps.contains(&Gap::Redacted);
        for mut form in forms.into_iter().filter(|it| is_exact && !it.is_web_request()) {
            if has_caches {
                form.given.state.set(Group::Files, ".".into(), Value::Bool(true));
            }
            if told.insert(tell(worker, name, source, Some(form), &files)?).is_ok() {
                break;
            }
        }
        progress.advance();
        Ok(told.map(|it| (name.clone(), it)))
    };
    let mut runs = Runs::default();
    for (name, told) in
        prober.project.share(&Setup::for_requests(prober.boot), jobs, work)?.into_iter().flatten()
    {
        match told {
            Ok(run) => runs.held.push(run),
            Err(refusal) => _ = runs.refusals.entry(name).or_insert(refusal),
        }
    }
    Ok(runs)
}

/// Whether replay gave another result than a recorded call had with the same arguments. A driver that does not
/// print its results replays on code that has changed since, and its calls would then lock that change.
pub fn contradicts(runs: &[Run], function: &str, recorded: &Recorded) -> bool {
    let plain = |arguments: &asis_observation::Map, output: &Value| {
        let texts = arguments.values().chain([output]).map(asis_observation::literal::of);
        let mut texts: Vec<String> = texts.collect::<Option<_>>()?;
        texts.pop().map(|output| (texts, output))
    };
    let steps =
        runs.iter().flat_map(|it| &it.steps).map(|it| &it.step).filter(|it| it.callee == *function);
    let mut results: HashMap<Vec<String>, HashSet<String>> = HashMap::new();
    for (arguments, output) in
        steps.filter_map(|it| plain(&it.given.arguments, it.outcome.output()))
    {
        results.entry(arguments).or_default().insert(output);
    }
    let mut calls = recorded.calls().map(|it| Observation::flat(&it));
    calls.any(|call| {
        let found = plain(&call.given.arguments, call.output());
        found.is_some_and(|(arguments, output)| {
            results.get(&arguments).is_some_and(|it| !it.contains(&output))
        })
    })
}

/// Whether the suite loads something that the driver did not, or loads it in another way.
fn loads_otherwise(boot: &Boot, run: &Run) -> bool {
    let loaded = BTreeSet::from_iter(run.loads());
    boot.steps.iter().any(|it| it.declarations_only || !loaded.contains(it.file.as_str()))
}

pub struct Stories {
    pub candidates: Vec<Candidate>,
    /// What the calls ran that no story holds, other than for lack of room.
    pub lost: Coverage,
    /// The same for those that found no room.
    pub unkept: Coverage,
}

/// The stories of the `parts`, each of which is a component of one of the runs.
pub fn candidates(
    prober: &Prober,
    runs: &[Run],
    mut parts: Vec<(usize, Part)>,
    options: &Options,
    progress: &dyn Progress,
) -> Result<Stories> {
    parts.retain(|(run, part)| {
        part.iter().any(|&it| runs[*run].steps[it].role == Role::Calls)
            && (options.is_wanted)(runs[*run].subject(part).as_str())
    });
    let shared = parts.iter().filter(|(run, part)| runs[*run].may_share_process(part));
    let mut pieces = arrange::within(options.bytes, runs, shared.cloned().collect(), prober.map);
    let distinct = HashSet::<_>::from_iter(pieces.iter().map(|it| it.story.id.clone()));
    let unkept = parts.iter().filter(|(run, part)| {
        runs[*run].may_share_process(part) && !distinct.contains(&runs[*run].story(part).id)
    });
    let unkept = Vec::from_iter(unkept.map(|(run, part)| runs[*run].coverage(part)));
    let unkept = Coverage::from_iter(&unkept).distinct();
    let mut unheld = HashSet::new();
    sift(prober, runs, &mut pieces, &mut unheld, progress)?;
    let holds = |run: usize, part: &Part| {
        runs[run].may_share_process(part)
            && !unheld.contains(&Unheld::Story(runs[run].story(part).id))
            && !part.iter().any(|&it| unheld.contains(&Unheld::Step(run, it)))
    };
    let judged = Vec::from_iter(parts.iter().map(|(run, part)| (*run, part, holds(*run, part))));
    let mut excerpts = arrange::excerpts(runs, &judged, options.tests_per_function);
    sift(prober, runs, &mut excerpts, &mut HashSet::new(), progress)?;
    excerpts.retain(|it| asis_suite::reads_as_php(&it.story));
    pieces.extend(excerpts);

    let spent: usize = pieces.iter().map(|it| it.bytes).sum();
    let left = options.bytes.saturating_sub(spent).max(options.bytes / 4);
    let is_plain = options.is_plain && pieces.iter().all(|it| !it.story.needs_extension());
    let mut found = shared_stories(prober, runs, pieces, options)?;
    let rest = |(index, run): (usize, &Run)| {
        let own = Vec::from_iter(judged.iter().filter(|it| it.0 == index).map(|it| (it.1, it.2)));
        (index, leftovers(prober.boot, run, &own))
    };
    let jobs = Vec::from_iter(runs.iter().enumerate().map(rest).filter(|it| !it.1.is_empty()));
    let budget = left / jobs.len().max(1);
    let work = |worker: &mut Worker, (run, part): (usize, Part)| {
        let held = trial::with_process(worker, &runs[run], part, budget)?;
        let held = held.filter(|(story, _)| !(is_plain && story.needs_extension()));
        Ok(held.filter(|(story, _)| (options.is_wanted)(story.function())).map(|it| (run, it)))
    };
    let shared = judged.iter().filter(|it| it.2);
    let mut told =
        HashSet::<_>::from_iter(shared.flat_map(|it| it.1.iter().map(|&step| (it.0, step))));
    for (run, (story, part)) in
        prober.project.share(&Setup::for_requests(prober.boot), jobs, work)?.into_iter().flatten()
    {
        found.push(Candidate::new(&story, &prober.map.points(&runs[run].coverage(&part), "")));
        told.extend(part.into_iter().map(|step| (run, step)));
    }
    let mut ids = HashSet::new();
    found.retain(|it| ids.insert(it.id.clone()));
    let lost = runs.iter().enumerate().map(|(index, run)| {
        let mut lost = run.in_role(&[Role::Calls, Role::Untold]);
        lost.retain(|&step| !told.contains(&(index, step)));
        run.coverage(&lost)
    });
    Ok(Stories { candidates: found, lost: Vec::from_iter(lost).iter().collect(), unkept })
}

#[derive(PartialEq, Eq, Hash)]
enum Unheld {
    Story(String),
    Step(usize, usize),
}

/// Keeps the pieces that hold.
fn sift(
    prober: &Prober,
    runs: &[Run],
    pieces: &mut Vec<Piece>,
    unheld: &mut HashSet<Unheld>,
    progress: &dyn Progress,
) -> Result<()> {
    // Trying a story costs more than a plain call does, so those are tried together first.
    let is_plain = |it: &Piece| it.part.len() == 1 && it.story.tape.is_empty();
    let go_together = |a: &Piece, b: &Piece| is_plain(a) && is_plain(b) && a.may_join(b);
    let groups = pieces.chunk_by(go_together).flat_map(|it| it.chunks(arrange::BUNDLE_STEPS));
    let groups = Vec::from_iter(groups.filter(|it| it.len() >= LEAST_TO_JOIN));
    let joined =
        Vec::from_iter(groups.iter().map(|it| arrange::joined(runs, &Vec::from_iter(*it))));
    let held = trial::shared(prober, &Vec::from_iter(&joined), progress)?.into_iter().zip(&joined);
    let clean = held.zip(groups).filter(|((held, tried), _)| held.as_ref() == Some(tried));
    let clean = HashSet::<_>::from_iter(clean.flat_map(|it| it.1).map(|it| it.story.id.clone()));

    let stories = pieces.iter().map(|it| &it.story).filter(|it| !clean.contains(&it.id));
    let mut held = trial::shared(prober, &Vec::from_iter(stories), progress)?.into_iter();
    pieces.retain_mut(|piece| {
        clean.contains(&piece.story.id)
            || match held.next().flatten() {
                Some(story) => {
                    piece.story = story;
                    true
                }
                None => {
                    unheld.insert(Unheld::Story(piece.story.id.clone()));
                    unheld.extend(piece.part.iter().map(|&it| Unheld::Step(piece.run, it)));
                    false
                }
            }
    });
    Ok(())
}

/// The steps for the story that has a process of its own. None if other stories show all that it would.
fn leftovers(boot: &Boot, run: &Run, parts: &[(&Part, bool)]) -> Part {
    let (loads_otherwise, assigning) = (loads_otherwise(boot, run), run.assigning_objects());
    let mut callees = HashSet::new();
    let is_needed = |(part, holds): &&(&Part, bool)| {
        let is_first = part.iter().filter(|&&it| callees.insert(&run.step(it).callee)).count() > 0;
        let loads_code = part.iter().any(|&it| !run.steps[it].files.is_empty());
        !holds || (loads_otherwise && (is_first || loads_code))
    };
    let mut steps =
        BTreeSet::from_iter(parts.iter().filter(is_needed).flat_map(|it| it.0).copied());
    let shows = |&it: &usize| {
        let outcome = &run.step(it).outcome;
        !outcome.printed.is_empty() || !outcome.state_changes.is_empty()
    };
    let setting_up = run.in_role(&[Role::SetsUp]);
    if !steps.is_empty() || setting_up.iter().any(shows) {
        let gives_objects = parts.iter().filter(|it| it.0.iter().any(|it| assigning.contains(it)));
        steps.extend(gives_objects.flat_map(|it| it.0).copied().chain(setting_up));
    }
    steps.into_iter().collect()
}

/// What it asks the outside to do, whatever the numbers of its handles.
fn effects(of: &Observation) -> impl Iterator<Item = String> {
    of.exchanges().filter(|it| it.is_required()).map(|it| {
        let arguments = it.given.arguments.values().map(asis_observation::literal::of);
        format!("{}{:?}", it.callee, Vec::from_iter(arguments))
    })
}

fn shared_stories(
    prober: &Prober,
    runs: &[Run],
    pieces: Vec<Piece>,
    options: &Options,
) -> Result<Vec<Candidate>> {
    let known = HashSet::<_>::from_iter(options.locked.iter().flat_map(|it| it.step_prints()));
    let of_drivers = options.locked.iter().filter(|it| !it.is_request());
    let done = HashSet::<String>::from_iter(of_drivers.flat_map(|it| effects(it)));
    let is_new = |it: &&Piece| {
        known.is_empty()
            || it.story.step_prints().iter().any(|step| !known.contains(step))
            || effects(&it.story).any(|effect| !done.contains(&effect))
    };
    // Each with its forms, the better first.
    let mut due: Vec<(Vec<&Piece>, Vec<Observation>)> = Vec::new();
    fn alone(piece: &Piece) -> (Vec<&Piece>, Vec<Observation>) {
        (
            vec![piece],
            piece.story.as_outer_call().into_iter().chain([piece.story.clone()]).collect(),
        )
    }
    let bundles = arrange::bundles(pieces, options.tests_per_function);
    for bundle in &bundles {
        let is_locked = !options.locked.is_empty() && {
            let id = arrange::joined(runs, &Vec::from_iter(bundle)).id;
            options.locked.iter().any(|it| (options.is_form_of)(it, &id))
        };
        match Vec::from_iter(bundle.iter().filter(|it| !is_locked && is_new(it))) {
            new if new.len() > 1 => due.push((new.clone(), vec![arrange::joined(runs, &new)])),
            new => due.extend(new.into_iter().map(alone)),
        }
    }
    let mut found = Vec::new();
    while !due.is_empty() {
        let holds = trial::confirmed(prober, &Vec::from_iter(due.iter().map(|it| it.1[0].pack())))?;
        for ((pieces, mut forms), holds) in std::mem::take(&mut due).into_iter().zip(holds) {
            let form = forms.remove(0);
            if holds {
                let steps = Vec::from_iter(pieces.iter().flat_map(|it| &it.part).copied());
                let coverage = runs[pieces[0].run].coverage(&steps);
                found.push(Candidate::new(&form, &prober.map.points(&coverage, form.function())));
            } else if !forms.is_empty() {
                due.push((pieces, forms));
            } else if pieces.len() > 1 {
                // Tapes that hold apart may not hold as one.
                due.extend(pieces.into_iter().map(alone));
            }
        }
    }
    Ok(found)
}
