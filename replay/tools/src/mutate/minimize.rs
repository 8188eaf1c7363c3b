//! Shrinks a suite to few observations that still run the same points and kill the same mutants.

use super::case_file::FilePoint;
use super::runner::MutantRunner;
use super::{MutantKey, Mutation};
use anyhow::Result;
use asis_lock::generate::GenerateReport;
use asis_suite::FIXTURES;
use asis_suite::fixtures::store;
use asis_worker::Progress;
use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, BinaryHeap, HashMap, HashSet};

/// What must be left some case that has it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Need<'a> {
    Point(FilePoint),
    Function(&'a str),
    /// An observation that breaks a business rule, or that an authored test replays.
    Itself(&'a str),
}

fn needs<'a>(mutation: &'a Mutation, case: usize) -> impl Iterator<Item = Need<'a>> {
    let case = &mutation.case_file.cases[case];
    let is_wanted = mutation.suite.style.known_bugs.iter().any(|bug| bug.id == case.id)
        || mutation.suite.authored.iter().any(|test| test.needs(&case.id));
    let points = case.points.iter().copied().map(Need::Point);
    points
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
    let among = |key: MutantKey, chosen: &BTreeSet<usize>| {
        Vec::from_iter(mutation.reaching(key).into_iter().filter(|it| chosen.contains(it)))
    };
    let mut killers: BTreeMap<MutantKey, usize> =
        mutation.keys().filter_map(|key| Some((key, mutation.result(key).case?))).collect();
    let orphans =
        killers.iter().filter(|(_, killer)| !chosen.contains(killer)).map(|(key, _)| *key);
    let results = runner.run(orphans.collect(), |key| among(key, &chosen), progress)?;
    killers.extend(results.into_iter().filter_map(|(key, result)| Some((key, result.case?))));
    chosen.extend(killers.values());

    // A case goes if the others meet its needs and kill its mutants. Large ones are asked first.
    let mut holders: HashMap<Need, usize> = HashMap::new();
    chosen
        .iter()
        .flat_map(|&case| needs(mutation, case))
        .for_each(|need| *holders.entry(need).or_default() += 1);
    let (mut order, mut workers) = (Vec::from_iter(chosen.iter().copied()), runner.workers());
    order.sort_by_key(|&case| Reverse(mutation.case_file.cases[case].bytes));
    progress.start("Dropping tests", order.len());
    'cases: for case in order {
        progress.advance();
        if needs(mutation, case).any(|need| holders[&need] == 1) {
            continue;
        }
        chosen.remove(&case);
        for (&key, killer) in killers.iter_mut().filter(|(_, killer)| **killer == case) {
            let results = runner.judge(&mut workers, vec![(key, among(key, &chosen))])?;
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
        function.tests = fixtures.get(&function.name).map_or(0, Vec::len);
    }
    report.dropped_tests = Some(report.tests - chosen.len());
    (report.tests, report.new_tests) =
        (chosen.len(), report.new_tests.saturating_sub(report.tests - chosen.len()));
    report.tests_needing_extension =
        fixtures.values().flatten().filter(|it| it.needs_extension()).count();
    report.fixture_bytes = store::size(&mutation.project.out.join(FIXTURES));
    report.files_changed = report.files_changed.max(written.changed);
    Ok(())
}
