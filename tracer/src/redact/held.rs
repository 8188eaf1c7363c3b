//! Holds calls in memory, compressed, until a session has learnt all that it will.

use super::finder::Finder;
use super::known::Secret;
use super::learner::{Learner, Risk};
use super::matcher::Matcher;
use super::rewriter::Rewriter;
use super::{Key, Policy};
use crate::message::Candidate;
use crate::model::{Call, Text};
use crate::parallel;
use crate::recording::frame::{Draft, Frame, split_record};
use crate::recording::{Error, Record, Redactions, Writer, codec};
use std::collections::{BTreeMap, BTreeSet};
use std::io::Write;
use std::mem::take;

/// A digest of a secret is a secret, and so is its digest in turn, to this depth.
const ROUNDS: usize = 4;
/// Leaves most of a large server to its site.
const MOST_THREADS: usize = 4;

struct Batch {
    frame: Frame,
    /// Of each call.
    risks: Vec<Risk>,
    /// The frame as it is to be written, if that differs.
    redacted: Option<Frame>,
    /// By position, for each call that changed: its function, and what gave its secrets away.
    changes: BTreeMap<usize, (Text, BTreeSet<Text>)>,
}

pub struct Redactor {
    finder: Finder,
    key: Key,
    learner: Learner,
    batches: Vec<Batch>,
    draft: Draft,
    /// Of the calls in the draft.
    risks: Vec<Risk>,
}

impl Redactor {
    pub fn new(policy: Policy, key: Key) -> std::io::Result<Self> {
        let (finder, draft) = (Finder::new(policy), Draft::new()?);
        let mut learner = Learner::new(&finder);
        learner.known.learn(key.phrase(), b"the redaction key");
        Ok(Self { finder, key, learner, batches: Vec::new(), draft, risks: Vec::new() })
    }

    pub fn learn_candidate(&mut self, candidate: &Candidate) {
        self.learner.candidate(&self.finder, candidate);
    }

    /// For a call that is not kept.
    pub fn learn_call(&mut self, mut call: Call) {
        self.learner.call(&self.finder, &mut call);
    }

    /// Writes the call if nothing in it could be a secret, and holds it otherwise.
    pub fn keep(&mut self, mut call: Call, writer: &mut Writer<impl Write>) -> Result<(), Error> {
        let risk = self.learner.call(&self.finder, &mut call);
        if risk == Risk::None {
            return writer.write(&Record::Call(call));
        }
        self.draft.push_encoded(&codec::to_vec(&Record::Call(call)))?;
        self.risks.push(risk);
        if self.draft.is_full() {
            self.pack()?;
        }
        Ok(())
    }

    /// Compresses the calls that came since the last time.
    pub fn pack(&mut self) -> Result<(), Error> {
        if !self.draft.is_empty() {
            let (frame, risks) = (self.draft.pack()?, take(&mut self.risks));
            self.batches.push(Batch { frame, risks, redacted: None, changes: BTreeMap::new() });
        }
        Ok(())
    }

    pub fn held_calls(&self) -> u64 {
        (self.risks.len() + self.batches.iter().map(|it| it.risks.len()).sum::<usize>()) as u64
    }

    /// Of the calls that have been packed.
    pub fn held_bytes(&self) -> u64 {
        self.batches.iter().map(|batch| batch.frame.bytes().len() as u64).sum()
    }

    /// Redacts and writes the held calls. Also gives the number of secrets that found no room.
    pub fn finish(mut self, writer: &mut Writer<impl Write>) -> Result<(Redactions, u64), Error> {
        self.pack()?;
        let mut learnt = 0;
        for _ in 0..ROUNDS {
            let mut derived = self.redact_all(learnt)?;
            learnt = self.learner.known.all.len();
            // Threads find them in any order.
            derived.sort_by(|a, b| (&a.value, &a.stand_in).cmp(&(&b.value, &b.stand_in)));
            derived.into_iter().for_each(|secret| _ = self.learner.known.add(secret));
            if self.learner.known.all.len() == learnt {
                break;
            }
        }
        let (mut account, mut held) = (Redactions::default(), self.held_calls());
        for batch in self.batches {
            writer.write_frame(batch.redacted.as_ref().unwrap_or(&batch.frame))?;
            held -= batch.risks.len() as u64;
            writer.write(&Record::Held(held))?;
            account.calls += batch.changes.len() as u64;
            for (function, abouts) in batch.changes.into_values() {
                for about in abouts {
                    *account
                        .secrets
                        .entry(about)
                        .or_default()
                        .entry(function.clone())
                        .or_default() += 1;
                }
            }
        }
        Ok((account, self.learner.known.turned_away))
    }

    /// Redacts anew each call that the secrets from `first_new` on may change. Gives what was derived.
    fn redact_all(&mut self, first_new: usize) -> Result<Vec<Secret>, Error> {
        let matcher = Matcher::new(&self.learner.known, &self.key);
        let hire = || Ok((Rewriter::new(&self.finder, &matcher, &self.key), Draft::new()?));
        let work = |(rewriter, draft): &mut (Rewriter, Draft), batch: &mut Batch| {
            batch.redact(first_new, &matcher, rewriter, draft).map(|()| take(&mut rewriter.derived))
        };
        let (threads, batches) = (parallel::cores().min(MOST_THREADS), self.batches.iter_mut());
        let derived = parallel::share_among(threads, hire, batches.collect(), work)?;
        Ok(derived.into_iter().flatten().collect())
    }
}

impl Batch {
    fn redact(
        &mut self,
        first_new: usize,
        matcher: &Matcher,
        rewriter: &mut Rewriter,
        draft: &mut Draft,
    ) -> Result<(), Error> {
        let (content, mut rewritten) = (self.frame.content()?, BTreeMap::new());
        for (at, record) in records(&content).enumerate() {
            let is_evident = first_new == 0 && self.risks[at] == Risk::Evident;
            // Texts lie in a record as they are, so most records need not be decoded.
            if (is_evident || matcher.occurs_in(record, first_new))
                && let Record::Call(mut call) = codec::decode(record)?
                && let Some(abouts) = rewriter.call(&mut call)
            {
                self.changes.insert(at, (call.function.name.clone(), abouts));
                rewritten.insert(at, codec::to_vec(&Record::Call(call)));
            }
        }
        if !rewritten.is_empty() {
            let so_far = self.redacted.as_ref().map_or(Ok(content), Frame::content)?;
            for (at, record) in records(&so_far).enumerate() {
                draft.push_encoded(rewritten.get(&at).map_or(record, Vec::as_slice))?;
            }
            self.redacted = Some(draft.pack()?);
        }
        Ok(())
    }
}

fn records(mut content: &[u8]) -> impl Iterator<Item = &[u8]> {
    std::iter::from_fn(move || {
        let record;
        (record, content) = split_record(content)?;
        Some(record)
    })
}
