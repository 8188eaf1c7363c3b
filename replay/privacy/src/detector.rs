//! Learns what is private from the project's files and from recordings, as those are read.

use crate::{Privacy, Revision, Viewer, calls, values};
use anyhow::Result;
use asis_observation::Observation;
use asis_tracer::model::Call;
use asis_tracer::recording::{Digested, Record, Records};
use asis_tracer::redact::{Doubts, Matcher, Secrets};
use std::sync::{Mutex, MutexGuard};

pub struct Detector<'a> {
    pub privacy: &'a Privacy,
    /// None if nothing is to be replaced.
    secrets: Option<Mutex<Secrets>>,
}

impl Privacy {
    /// One that knows the secrets of the project's own files.
    pub fn detector(&self) -> Detector<'_> {
        let secrets = self.choices.policy.as_ref().map(|policy| self.code(policy).secrets().into());
        Detector { privacy: self, secrets }
    }
}

impl<'a> Detector<'a> {
    fn secrets(&self) -> Option<MutexGuard<'_, Secrets>> {
        self.secrets.as_ref().map(|it| it.lock().expect("no thread panics while it holds the lock"))
    }

    /// The same records. It learns from each on its way.
    pub fn reading<R: Records>(&self, records: R) -> impl Records {
        Reading(records, self)
    }

    pub fn learn(&self, observation: &Observation) {
        let function = observation.function().as_bytes();
        let Some(mut secrets) = self.secrets() else { return };
        secrets.learn_value(function, &values::data(observation));
        // A recording has only some of a story's calls, and that of a stored observation may be gone.
        if observation.is_story() || observation.is_sealed() {
            calls::of(observation).for_each(|call| secrets.learn_call(&call));
        }
    }

    /// From a file of settings that the checkout may lack.
    pub fn learn_source(&self, text: &[u8]) {
        if let Some(mut secrets) = self.secrets() {
            let mut doubts = Doubts::default();
            secrets.learn_source(text, &mut doubts);
            secrets.settle(doubts, [text.to_vec()].into_iter());
        }
    }

    /// For all that it has learnt so far.
    pub fn matcher(&self) -> Result<Option<Matcher>> {
        let matcher =
            |secrets: MutexGuard<Secrets>| Ok(secrets.clone().into_matcher(&self.privacy.key()?));
        self.secrets().map(matcher).transpose()
    }

    pub fn revision(&self) -> Result<Revision> {
        Ok(Revision::new(self.matcher()?))
    }

    pub fn viewer(&self) -> Result<Viewer<'a>> {
        Viewer::new(self)
    }
}

struct Reading<'d, 'a, R>(R, &'d Detector<'a>);

impl<R: Records> Records for Reading<'_, '_, R> {
    fn digest<T: Send>(
        self,
        digest: impl Fn(Call) -> Result<T> + Sync,
        mut visit: impl FnMut(Digested<T>) -> Result<()>,
    ) -> Result<()> {
        let Self(records, detector) = self;
        let learn = |call: Call| {
            detector.secrets().iter_mut().for_each(|secrets| secrets.learn_call(&call));
            digest(call)
        };
        records.digest(learn, |record| {
            if let Digested::Other(other) = &record
                && let Record::Candidate(candidate) = &**other
            {
                detector.secrets().iter_mut().for_each(|it| it.learn_candidate(candidate));
            }
            visit(record)
        })
    }
}
