//! Replays the observations that a mapping rewrites, in each form that they might take.

use super::mapping::{Mapping, Rename, What};
use super::parameters::Fit;
use super::rewrite::{self, Texts};
use anyhow::Result;
use asis_observation::Fixtures;
use asis_observation::Observation;
use asis_source::BadInput;
use asis_worker::jobs::{Job, Lineages, Signatures};
use asis_worker::{Coverage, Failure, Progress, Runner, Setup, Watch};
use std::collections::BTreeSet;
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

/// The observations of one function that has been touched.
struct Function<'a> {
    /// For each observation: its names renamed, and then perhaps its texts as well.
    forms: Vec<Vec<Form<'a>>>,
    untried: std::vec::IntoIter<Option<Fit>>,
    best: Option<(Option<Fit>, Vec<Form<'a>>)>,
}

fn holding(forms: &[Form]) -> usize {
    forms.iter().filter(|form| form.holds()).count()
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
    let mut functions = touched(runner, fixtures, mapping, texts, disproved)?;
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
            // Where none holds, the last is the one whose differences mean most.
            let choose = |mut all: Vec<Form<'a>>| {
                all.swap_remove(all.iter().position(|it| it.holds()).unwrap_or(all.len() - 1))
            };
            let forms: Vec<Form> = forms.into_iter().map(choose).collect();
            if function.best.as_ref().is_none_or(|(_, best)| holding(&forms) > holding(best)) {
                function.best = Some((fit, forms));
            }
        }
    }

    let mut all = Vec::new();
    for (fit, mut forms) in functions.into_iter().filter_map(|function| function.best) {
        if let Some(fit) = fit {
            let (old, new) = fit.describe();
            forms.iter_mut().for_each(|form| _ = form.used.insert(mapping.renames.len()));
            let (from, to) = (forms[0].locked.function(), forms[0].observation.function());
            let (from, to) = (format!("{from}{old}"), format!("{to}{new}"));
            let rename = Rename { what: What::Parameters, from, to };
            mapping.evident.extend(fit.keeps_names().then(|| rename.clone()));
            mapping.renames.push(rename);
        }
        all.extend(forms.into_iter().filter(Form::is_rewritten));
    }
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

fn touched<'a>(
    runner: &Runner,
    fixtures: &'a Fixtures,
    mapping: &mut Mapping,
    texts: &Texts,
    disproved: &BTreeSet<Rename>,
) -> Result<Vec<Function<'a>>> {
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
    let names = Vec::from_iter(fixtures.keys().map(|name| mapping.function(name)));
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
    for ((name, observations), signature) in fixtures.iter().zip(signatures) {
        let is_its = |it: &Rename| it.from.strip_prefix(name).is_some_and(|it| it.starts_with('('));
        let signature = signature.filter(|_| !disproved.iter().any(is_its));
        let fits = signature.map(|it| Fit::all(observations, &it)).unwrap_or_default();
        if fits.is_empty() && mapping.renames.is_empty() {
            continue;
        }
        let mut forms: Vec<Vec<Form>> = observations.iter().map(forms_of).collect();
        let mut untried: Vec<Option<Fit>> = fits.into_iter().map(Some).collect();
        if untried.is_empty() {
            forms.retain(|forms| forms.iter().any(|form| !form.used.is_empty()));
            untried.push(None);
        }
        let untried = untried.into_iter();
        functions.extend((!forms.is_empty()).then_some(Function { forms, untried, best: None }));
    }
    Ok(functions)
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
