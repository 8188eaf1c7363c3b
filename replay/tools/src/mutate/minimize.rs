//! Shrinks a suite to few observations that still run the same points and kill the same mutants.
//!
//! `refresh` renews an inner observation whenever the outer ones hold, so those alone must notice all that they did.

use super::case_file::FilePoint;
use super::runner::MutantRunner;
use super::{MutantKey, MutantResult, Mutation};
use anyhow::Result;
use asis_lock::generate::GenerateReport;
use asis_observation::Observation;
use asis_suite::FIXTURES;
use asis_suite::fixtures::store;
use asis_worker::Progress;
use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, BinaryHeap, HashMap, HashSet};

/// What must be left some case that has it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Need<'a> {
    Point(FilePoint),
    PointFromOutside(FilePoint),
    Function(&'a str),
    /// An observation that breaks a business rule, or that an authored test replays.
    Itself(&'a str),
}

fn needs<'a>(mutation: &'a Mutation, case: usize) -> impl Iterator<Item = Need<'a>> {
    let case = &mutation.case_file.cases[case];
    let is_wanted = mutation.suite.style.known_bugs.iter().any(|bug| bug.id == case.id)
        || mutation.suite.authored.iter().any(|test| test.needs(&case.id));
    let points = case.points.iter().copied().map(Need::Point);
    let outer = case.points.iter().filter(|_| case.is_outer).copied().map(Need::PointFromOutside);
    points
        .chain(outer)
        .chain([Need::Function(&case.function)])
        .chain(is_wanted.then_some(Need::Itself(&case.id)))
}

/// Greedy set cover. A gain only falls, so a case is weighed again only when it is on top.
fn cover(mutation: &Mutation) -> BTreeSet<usize> {
    let (mut met, mut chosen) = (HashSet::new(), BTreeSet::new());
    let cases = mutation.case_file.cases.iter().enumerate();
    let mut queue: BinaryHeap<_> =
        cases.map(|(index, it)| (usize::MAX, Reverse((it.bytes, index)))).collect();
    while let Some((earlier @ 1.., Reverse((bytes, case)))) = queue.pop() {
        match needs(mutation, case).filter(|need| !met.contains(need)).count() {
            gain if gain == earlier => {
                met.extend(needs(mutation, case));
                chosen.insert(case);
            }
            gain => queue.push((gain, Reverse((bytes, case)))),
        }
    }
    chosen
}

fn choose(mutation: &Mutation, progress: &dyn Progress) -> Result<BTreeSet<usize>> {
    let (runner, mut chosen) = (MutantRunner::new(mutation), cover(mutation));
    let all = &mutation.case_file.cases;
    // Those that may take the place of a killer.
    let peers = |key: MutantKey, killer: usize, chosen: &BTreeSet<usize>| {
        let is_peer =
            |it: &usize| chosen.contains(it) && (all[*it].is_outer || !all[killer].is_outer);
        Vec::from_iter(mutation.reaching(key).into_iter().filter(is_peer))
    };
    let mut killers: BTreeMap<MutantKey, usize> =
        mutation.keys().filter_map(|key| Some((key, mutation.result(key).case?))).collect();
    let killed = |(key, result): (MutantKey, MutantResult)| Some((key, result.case?));
    let from_within = killers.iter().filter(|(_, it)| !all[**it].is_outer).map(|(key, _)| *key);
    let outers = |key| mutation.reaching(key).into_iter().filter(|it| all[*it].is_outer).collect();
    let results = runner.run(from_within.collect(), outers, progress)?;
    killers.extend(results.into_iter().filter_map(killed));
    let orphans =
        killers.iter().filter(|(_, killer)| !chosen.contains(killer)).map(|(key, _)| *key);
    let results =
        runner.run(orphans.collect(), |key| peers(key, killers[&key], &chosen), progress)?;
    killers.extend(results.into_iter().filter_map(killed));
    chosen.extend(killers.values());
    let is_named = |case: usize, chosen: &BTreeSet<usize>| {
        all[case].is_outer
            && chosen.iter().any(|it| all[*it].within.as_ref() == Some(&all[case].id))
    };
    chosen.extend(Vec::from_iter((0..all.len()).filter(|&it| is_named(it, &chosen))));

    // A case goes if the others meet its needs and kill its mutants. Inner and large ones are asked first.
    let mut holders: HashMap<Need, usize> = HashMap::new();
    chosen
        .iter()
        .flat_map(|&case| needs(mutation, case))
        .for_each(|need| *holders.entry(need).or_default() += 1);
    let (mut order, mut workers) = (Vec::from_iter(chosen.iter().copied()), runner.workers());
    order.sort_by_key(|&case| (all[case].is_outer, Reverse(all[case].bytes)));
    progress.start("Dropping tests", order.len());
    'cases: for case in order {
        progress.advance();
        if needs(mutation, case).any(|need| holders[&need] == 1) || is_named(case, &chosen) {
            continue;
        }
        chosen.remove(&case);
        for (&key, killer) in killers.iter_mut().filter(|(_, killer)| **killer == case) {
            let results = runner.judge(&mut workers, vec![(key, peers(key, case, &chosen))])?;
            let Some(other) = results[0].1.case else {
                chosen.insert(case);
                continue 'cases;
            };
            *killer = other;
        }
        needs(mutation, case).for_each(|need| *holders.entry(need).or_default() -= 1);
    }
    Ok(chosen)
}

/// Rewrites the suite, and corrects what `generate` reported of it. Every function keeps a test.
pub fn minimize(
    mut mutation: Mutation,
    report: &mut GenerateReport,
    progress: &dyn Progress,
) -> Result<()> {
    let chosen = choose(&mutation, progress)?;
    // Cases are in the order of the fixtures.
    let mut cases = 0..;
    for entries in mutation.suite.fixtures.values_mut() {
        entries.retain(|_| cases.next().is_some_and(|case| chosen.contains(&case)));
    }
    let (written, fixtures) = (mutation.suite.save()?, &mutation.suite.fixtures);
    for function in report.functions.iter_mut().chain(&mut report.requests) {
        let kept = fixtures.get(&function.name).map_or(&[][..], Vec::as_slice);
        function.tests = kept.len();
        function.stories = kept.iter().filter(|it| it.is_story()).count();
    }
    report.dropped_tests = Some(report.tests - chosen.len());
    (report.tests, report.new_tests) =
        (chosen.len(), report.new_tests.saturating_sub(report.tests - chosen.len()));
    let count =
        |is: fn(&Observation) -> bool| fixtures.values().flatten().filter(|it| is(it)).count();
    report.tests_needing_extension = count(Observation::needs_extension);
    (report.outer_tests, report.sealed_tests) =
        (count(Observation::is_outer), count(Observation::is_sealed));
    report.fixture_bytes = store::size(&mutation.project.out.join(FIXTURES));
    report.files_changed = report.files_changed.max(written.changed);
    Ok(())
}
