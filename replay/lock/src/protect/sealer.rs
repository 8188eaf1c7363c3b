//! Finds the secrets that an observation which is to be sealed can do without.

use super::Task;
use super::proof::{Exact, Prover};
use anyhow::Result;
use asis_observation::Observation;
use asis_privacy::{Part, substitute};
use asis_tracer::parallel;
use asis_tracer::redact::Matcher;
use asis_worker::Progress;
use std::collections::BTreeSet;
use std::sync::Mutex;

/// So many observations are tried side by side, knowing what the earlier ones found. It is fixed, so that the
/// result does not depend on the number of cores.
const WAVE: usize = 8;

/// By their numbers.
type Secrets = Vec<usize>;

#[derive(Default)]
pub struct Sealer {
    /// The secrets that some sealed observation needs as they are. They are in the commit anyway, so no
    /// other observation is searched for a way without them.
    needed: BTreeSet<Vec<u8>>,
}

/// The replays of one observation.
struct Search<'s, 'a> {
    task: &'s Task,
    matcher: &'s Matcher,
    prover: &'s mut Prover<'a>,
    exact: Exact<'s>,
}

impl<'s, 'a> Search<'s, 'a> {
    fn new(task: &'s Task, matcher: &'s Matcher, prover: &'s mut Prover<'a>) -> Self {
        Self { task, matcher, prover, exact: Exact::new(&task.exact, task.coverage) }
    }

    /// The observation with stand-ins for these secrets, and what puts them into another.
    fn replacing(
        &self,
        secrets: &[usize],
    ) -> (Observation, impl Fn(&Observation) -> Observation + use<'s>) {
        let (all, matcher) = (BTreeSet::from_iter(secrets.iter().copied()), self.matcher);
        let replace =
            move |it: &Observation| substitute::apply(it, matcher, &|it| all.contains(&it)).0;
        let mut pinned = replace(&self.task.exact);
        let own = secrets.iter().copied().filter(|it| self.task.secrets[it] != Part::Given);
        substitute::pin(&mut pinned, matcher, BTreeSet::from_iter(own).into_iter());
        (pinned, replace)
    }

    fn prove(&mut self, secrets: &[usize]) -> Result<Option<Observation>> {
        if secrets.is_empty() {
            return Ok(Some(self.task.exact.clone()));
        }
        let (substituted, replace) = self.replacing(secrets);
        self.prover.prove(substituted, &mut self.exact, replace)
    }

    fn is_plausible(&mut self, secrets: &[usize]) -> Result<bool> {
        let (substituted, replace) = self.replacing(secrets);
        self.prover.is_plausible(&substituted, &mut self.exact, replace)
    }

    /// As many of the secrets as hold together, where all of them do not.
    fn most(&mut self, secrets: &[usize]) -> Result<(Observation, Secrets)> {
        let likely = most_passing(secrets, |it| self.is_plausible(it))?;
        if let Some(observation) = self.prove(&likely)? {
            return Ok((observation, likely));
        }
        let mut best = self.task.exact.clone();
        let proved = most_passing(&likely, |it| Ok(self.prove(it)?.map(|it| best = it).is_some()))?;
        Ok((best, proved))
    }
}

/// A set that `passes`, to which no other of the items can be added. They do not pass all together.
fn most_passing(
    items: &[usize],
    mut passes: impl FnMut(&[usize]) -> Result<bool>,
) -> Result<Secrets> {
    let (mut passed, mut groups) = (Vec::new(), vec![(items, true)]);
    while let Some((group, is_known_to_fail)) = groups.pop() {
        if !is_known_to_fail && passes(&[&passed, group].concat())? {
            passed.extend(group);
        } else if group.len() > 1 {
            let (first, second) = group.split_at(group.len() / 2);
            let is_sound = passes(&[&passed, first].concat())?;
            passed.extend(first.iter().filter(|_| is_sound));
            groups.push((second, is_sound));
            groups.extend((!is_sound).then_some((first, true)));
        }
    }
    Ok(passed)
}

impl Sealer {
    fn wanted(&self, task: &Task, matcher: &Matcher) -> Secrets {
        let is_wanted = |it: &usize| {
            let secret = matcher.secret(*it);
            !secret.is_personal && !secret.is_computed && !self.needed.contains(&secret.value)
        };
        let mut wanted = Vec::from_iter(task.secrets.keys().copied().filter(is_wanted));
        // Those of one kind are mostly needed together, or not at all.
        wanted.sort_by_key(|it| &matcher.secret(*it).about);
        wanted
    }

    /// For each task, its observation with as many stand-ins as hold together.
    pub fn forms<'a>(
        &mut self,
        tasks: &[Task],
        matcher: &Matcher,
        new_prover: impl Fn() -> Prover<'a> + Sync,
        progress: &dyn Progress,
    ) -> Result<Vec<Observation>> {
        let (idle, mut forms) = (Mutex::new(Vec::new()), Vec::new());
        let idle = || idle.lock().expect("no thread panics while it holds the lock");
        for wave in tasks.chunks(WAVE) {
            let try_all = |task: &Task| {
                let mut prover = idle().pop().unwrap_or_else(&new_prover);
                let wanted = self.wanted(task, matcher);
                let form = Search::new(task, matcher, &mut prover).prove(&wanted)?;
                idle().push(prover);
                Ok((wanted, form))
            };
            let attempts = parallel::map(wave.iter().collect(), try_all)?;
            // The others mostly need the same secrets, such as a session's. So they are searched in turn.
            let mut prover = idle().pop().unwrap_or_else(&new_prover);
            for (task, (tried, mut form)) in wave.iter().zip(attempts) {
                let (wanted, mut search) =
                    (self.wanted(task, matcher), Search::new(task, matcher, &mut prover));
                if form.is_none() && wanted != tried {
                    form = search.prove(&wanted)?;
                }
                let (form, replaced) = match form {
                    Some(form) => (form, wanted.clone()),
                    None => search.most(&wanted)?,
                };
                let needed = wanted.into_iter().filter(|it| !replaced.contains(it));
                self.needed.extend(needed.map(|it| matcher.secret(it).value.clone()));
                forms.push(form);
                progress.advance();
            }
            idle().push(prover);
        }
        Ok(forms)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn all_but_the_needed_pass_after_few_trials() {
        let all = Vec::from_iter(0..100);
        for needed in [&[0][..], &[99], &[3, 4, 50, 77], &all] {
            let mut trials = 0;
            let passes = |it: &[usize]| {
                trials += 1;
                Ok(!it.iter().any(|it| needed.contains(it)))
            };
            let mut passed = most_passing(&all, passes).unwrap();
            passed.sort_unstable();
            assert_eq!(
                passed,
                Vec::from_iter(all.iter().copied().filter(|it| !needed.contains(it)))
            );
            assert!(trials <= 14 * needed.len(), "{trials} trials for {needed:?}");
        }
    }
}
