//! Replays the observations that a mapping rewrites, in each form that they might take.

use super::mapping::{Mapping, Rename, What};
use super::parameters::Fit;
use super::rewrite::{self, Texts};
use anyhow::Result;
use asis_observation::{Fixtures, Observation, Step};
use asis_source::BadInput;
use asis_worker::jobs::{Job, Lineages, Signatures};
use asis_worker::{Coverage, Failure, Progress, Runner, Setup, Watch};
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

/// One observation in one form.
#[derive(Clone)]
pub struct Form<'a> {
    pub locked: &'a Observation,
    pub observation: Observation,
    /// Indexes of the renames that made it.
    pub used: BTreeSet<usize>,
    pub has_texts_renamed: bool,
    pub failure: Option<Failure>,
    /// The functions that it and the other calls of its function entered.
    pub coverage: Rc<Coverage>,
}

impl Form<'_> {
    pub fn holds(&self) -> bool {
        self.failure.is_none()
    }

    pub fn is_rewritten(&self) -> bool {
        self.observation != *self.locked
    }
}

/// The single calls of one function that has been touched.
struct Function<'a> {
    /// As the fixtures have it, and as it is today.
    names: (&'a str, String),
    /// For each observation: its names renamed, and then perhaps its texts as well.
    forms: Vec<Vec<Form<'a>>>,
    untried: std::vec::IntoIter<Option<Fit>>,
    best: Option<(Option<Fit>, Vec<Form<'a>>)>,
}

fn holding(forms: &[Form]) -> usize {
    forms.iter().filter(|form| form.holds()).count()
}

/// Where none holds, the last is the one whose differences mean most.
fn choose(mut all: Vec<Form>) -> Form {
    all.swap_remove(all.iter().position(Form::holds).unwrap_or(all.len() - 1))
}

/// The observations that were rewritten. Each change of parameters joins the mapping's renames.
pub fn run<'a>(
    runner: &Runner,
    fixtures: &'a Fixtures,
    mapping: &mut Mapping,
    texts: &Texts,
    disproved: &BTreeSet<Rename>,
    progress: &dyn Progress,
) -> Result<Vec<Form<'a>>> {
    let (mut functions, mut stories) = touched(runner, fixtures, mapping, texts, disproved)?;
    loop {
        let mut round = Vec::new();
        for function in &mut functions {
            let is_settled = function.best.as_ref().is_some_and(|(_, it)| holding(it) == it.len());
            let Some(fit) = function.untried.next().filter(|_| !is_settled) else { continue };
            let mut forms = function.forms.clone();
            for (form, fit) in forms.iter_mut().flatten().zip(fit.iter().cycle()) {
                form.observation = fit.apply(&form.observation);
            }
            round.push((function, fit, forms));
        }
        if round.is_empty() {
            break;
        }
        judge(runner, round.iter_mut().flat_map(|it| it.2.iter_mut().flatten()), progress)?;
        for (function, fit, forms) in round {
            let forms: Vec<Form> = forms.into_iter().map(choose).collect();
            if function.best.as_ref().is_none_or(|(_, best)| holding(&forms) > holding(best)) {
                function.best = Some((fit, forms));
            }
        }
    }

    let mut all = Vec::new();
    for Function { names: (from, to), best, .. } in functions {
        let Some((fit, mut forms)) = best else { continue };
        if let Some(fit) = fit {
            let (old, new) = fit.describe();
            forms.iter_mut().for_each(|form| _ = form.used.insert(mapping.renames.len()));
            let calls_it = |it: &&mut Form| it.locked.steps.iter().any(|it| it.callee == *from);
            for story in stories.iter_mut().flatten().filter(calls_it) {
                fit.apply_to_steps(&mut story.observation, &to);
                story.used.insert(mapping.renames.len());
            }
            let (from, to) = (format!("{from}{old}"), format!("{to}{new}"));
            let rename = Rename { what: What::Parameters, from, to };
            mapping.evident.extend(fit.keeps_names().then(|| rename.clone()));
            mapping.renames.push(rename);
        }
        all.extend(forms.into_iter().filter(Form::is_rewritten));
    }
    // A story may call many functions, so it comes once the parameters of each are settled.
    stories.retain(|forms| forms.iter().any(|form| !form.used.is_empty()));
    judge(runner, stories.iter_mut().flatten(), progress)?;
    all.extend(stories.into_iter().map(choose).filter(Form::is_rewritten));
    // No rename may break an observation that holds as it is.
    let broken = Vec::from_iter(all.iter().filter(|it| !it.holds()).map(|it| it.locked));
    let mut verdicts = runner.judge(&broken, progress)?.into_iter();
    all.retain(|it| it.holds() || verdicts.next().is_none_or(|it| it.failure.is_some()));
    Ok(all)
}

fn judge<'a: 'b, 'b>(
    runner: &Runner,
    forms: impl Iterator<Item = &'b mut Form<'a>>,
    progress: &dyn Progress,
) -> Result<()> {
    let forms: Vec<&mut Form> = forms.collect();
    let verdicts =
        runner.judge(&Vec::from_iter(forms.iter().map(|it| &it.observation)), progress)?;
    let mut judged = Vec::from_iter(forms.into_iter().zip(verdicts));
    // A fork reports a function only at the first call that enters it.
    for batch in
        judged.chunk_by_mut(|it, next| it.0.observation.function == next.0.observation.function)
    {
        let coverage = Rc::new(Coverage::from_iter(batch.iter().map(|it| &it.1.coverage)));
        for (form, verdict) in batch {
            (form.failure, form.coverage) = (verdict.failure.take(), Rc::clone(&coverage));
        }
    }
    Ok(())
}

/// The functions, and the forms of every story.
fn touched<'a>(
    runner: &Runner,
    fixtures: &'a Fixtures,
    mapping: &mut Mapping,
    texts: &Texts,
    disproved: &BTreeSet<Rename>,
) -> Result<(Vec<Function<'a>>, Vec<Vec<Form<'a>>>)> {
    let renames_members = |it: &Rename| matches!(it.what, What::Function | What::Property);
    if mapping.renames.iter().any(renames_members) {
        fixtures
            .values()
            .flatten()
            .for_each(|observation| _ = rewrite::apply(observation, mapping, None));
        let classes = Vec::from_iter(mapping.met.take());
        let lineages = describe(runner, &Lineages { names: &classes })?.into_iter();
        mapping.lineages =
            classes.into_iter().zip(lineages.map(Option::unwrap_or_default)).collect();
    }
    let mut calls: BTreeMap<&str, (Vec<&Observation>, Vec<&Step>)> = BTreeMap::new();
    let (stories, singles): (Vec<_>, Vec<_>) =
        fixtures.values().flatten().partition(|it| it.is_story());
    singles.into_iter().for_each(|it| calls.entry(it.function()).or_default().0.push(it));
    let steps = stories.iter().flat_map(|it| &it.steps).filter(|it| !it.is_load());
    steps.for_each(|it| calls.entry(it.callee.as_str()).or_default().1.push(it));
    let names = Vec::from_iter(calls.keys().map(|name| mapping.function(name)));
    let signatures = describe(runner, &Signatures { names: &names })?;

    let forms_of = |locked: &'a Observation| {
        let form = |texts: Option<&Texts>| {
            mapping.used.take();
            let observation = match mapping.renames.is_empty() {
                true => locked.clone(),
                false => rewrite::apply(locked, mapping, texts),
            };
            let (used, has_texts_renamed) = (mapping.used.take(), texts.is_some());
            Form {
                locked,
                observation,
                used,
                has_texts_renamed,
                failure: None,
                coverage: Rc::default(),
            }
        };
        let mut forms = vec![form(None), form(Some(texts))];
        forms.dedup_by(|second, first| {
            second.used.is_empty() || second.observation == first.observation
        });
        forms
    };
    let mut functions = Vec::new();
    for (((name, (observations, steps)), signature), today) in
        calls.into_iter().zip(signatures).zip(names)
    {
        let is_its = |it: &Rename| it.from.strip_prefix(name).is_some_and(|it| it.starts_with('('));
        let signature = signature.filter(|_| !disproved.iter().any(is_its));
        let given = observations.iter().map(|it| &it.given).chain(steps.iter().map(|it| &it.given));
        let fits = signature.map(|it| Fit::all(given, &it)).unwrap_or_default();
        if fits.is_empty() && mapping.renames.is_empty() {
            continue;
        }
        let mut forms: Vec<Vec<Form>> = observations.into_iter().map(forms_of).collect();
        let mut untried: Vec<Option<Fit>> = fits.into_iter().map(Some).collect();
        if untried.is_empty() {
            forms.retain(|forms| forms.iter().any(|form| !form.used.is_empty()));
            untried.push(None);
        }
        functions.push(Function {
            names: (name, today),
            forms,
            untried: untried.into_iter(),
            best: None,
        });
    }
    Ok((functions, stories.into_iter().map(forms_of).collect()))
}

/// Asks how today's code declares something.
fn describe<J: Job>(runner: &Runner, job: &J) -> Result<J::Answer> {
    let mut worker =
        runner.project.worker(Setup { watch: Watch::Nothing, ..Setup::for_calls(runner.boot) });
    if let Some(failure) = worker.load_failure()? {
        let advice = "If a file has moved, give --since a commit before that, or OLD.php=NEW.php";
        return Err(
            BadInput(format!("the code cannot be loaded: {}\n{advice}", failure.message)).into()
        );
    }
    worker.ask(job)
}
