//! The thread that decodes messages, drops what is known already and writes the recording.

use super::gauges::Gauges;
use super::growth::Growth;
use super::queue::{Event, Inbox, RingId};
use super::quota::{Quota, Room};
use crate::ProjectRoot;
use crate::message::{CallMessage, Message};
use crate::model::{Call, Candidate, Contents, Function, FunctionKind, Source};
use crate::recording::{Counts, Error, Header, Loss, Losses, Record, Writer, codec};
use crossbeam_channel::RecvTimeoutError;
use std::collections::{HashMap, HashSet};
use std::io::Write;
use std::mem::take;
use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime};

/// A killed tracer loses the calls of this long.
const FLUSH_INTERVAL: Duration = Duration::from_secs(1);

/// Counts change with traffic rather than variety, so they are written at doubling intervals.
const FIRST_COUNT_INTERVAL: Duration = Duration::from_secs(4);

/// Code that is generated at run time must not grow a recording without end.
const CONTENTS_BYTES: usize = 16 << 20;
const MOST_SOURCES: usize = 1 << 16;

/// What a session saw.
#[derive(Debug, Default, PartialEq)]
pub struct Summary {
    /// Those whose ring was read.
    pub processes: u64,
    pub functions: u64,
    /// Entry scripts. Their runs count neither as calls nor as kept.
    pub scripts: u64,
    pub calls: u64,
    pub kept: u64,
    /// Of every kind, those in tallies included.
    pub losses: Losses,
}

/// One function, across all processes.
struct Traced {
    function: Function,
    quota: Quota,
    unwritten: Counts,
}

impl Traced {
    fn is_script(&self) -> bool {
        self.function.kind == FunctionKind::Script
    }
}

#[derive(Default)]
struct Process {
    /// From a slot of its ring to an index in [`Collector::traced`].
    slots: HashMap<usize, usize>,
    /// Counts that came before their function's name.
    unnamed: HashMap<usize, Counts>,
}

pub struct Collector<W> {
    writer: Writer<W>,
    root: ProjectRoot,
    processes: HashMap<RingId, Process>,
    traced: Vec<Traced>,
    indexes: HashMap<Function, usize>,
    sources: HashSet<Source>,
    /// The names of the contents that have been written, and how many bytes more may be.
    contents: (HashSet<Vec<u8>>, usize),
    /// Digests of the possible secrets that have been written.
    candidates: HashSet<u128>,
    unwritten_losses: Losses,
    growth: Growth,
    summary: Summary,
    gauges: Arc<Gauges>,
}

impl<W: Write> Collector<W> {
    pub fn new(writer: Writer<W>, root: ProjectRoot, gauges: Arc<Gauges>) -> Self {
        Self {
            writer,
            root,
            processes: HashMap::new(),
            traced: Vec::new(),
            indexes: HashMap::new(),
            sources: HashSet::new(),
            contents: (HashSet::new(), CONTENTS_BYTES),
            candidates: HashSet::new(),
            unwritten_losses: Losses::default(),
            growth: Growth::default(),
            summary: Summary::default(),
            gauges,
        }
    }

    /// Runs until the drain has ended.
    pub fn run(mut self, inbox: &Inbox) -> Result<Summary, Error> {
        self.writer.write(&Record::Header(Header {
            asis_version: env!("CARGO_PKG_VERSION").into(),
            started_at: SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs(),
        }))?;
        let mut origin = [0; size_of::<u128>()];
        getrandom::fill(&mut origin).map_err(std::io::Error::from)?;
        self.writer.write(&Record::Origin(u128::from_le_bytes(origin)))?;
        self.writer.write(&Record::Root(self.root.path().into()))?;
        let started = Instant::now();
        let (mut flush_at, mut count_after) = (started + FLUSH_INTERVAL, FIRST_COUNT_INTERVAL);
        loop {
            match inbox.receive(flush_at) {
                Ok(event) => self.handle(event)?,
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => break,
            }
            if Instant::now() >= flush_at {
                if started.elapsed() >= count_after {
                    self.write_counts()?;
                    count_after *= 2;
                }
                self.writer.flush()?;
                flush_at = Instant::now() + FLUSH_INTERVAL;
            }
        }
        self.write_counts()?;
        self.writer.write(&Record::Growth(take(&mut self.growth).finish()))?;
        self.writer.finish()?;
        let scripts = self.traced.iter().filter(|it| it.is_script()).count() as u64;
        let functions = self.traced.len() as u64 - scripts;
        let scripts =
            scripts - self.traced.iter().filter(|it| it.function.is_driver()).count() as u64;
        Ok(Summary { functions, scripts, ..self.summary })
    }

    fn handle(&mut self, event: Event) -> Result<(), Error> {
        match event {
            Event::Message(ring, bytes) => {
                let written = match Message::decode(&bytes, &self.root) {
                    Some(Message::Function { slot, function }) => self.name(ring, slot, function),
                    Some(Message::Call(call)) => self.sample(ring, &call),
                    Some(Message::Source(source)) => self.source(source),
                    Some(Message::Secret(candidate)) => self.candidate(candidate),
                    Some(Message::Contents(contents)) => self.contents(contents),
                    None => self.lose(Loss::BadMessage),
                };
                return match written {
                    Err(Error::TooLarge { .. }) => self.lose(Loss::BadMessage),
                    other => other,
                };
            }
            Event::Counted(ring, gains) => {
                self.growth.add_calls(gains.iter().map(|(_, counts)| counts.calls).sum());
                let process = self.processes.entry(ring).or_default();
                for (slot, counts) in gains {
                    match process.slots.get(&slot) {
                        Some(&index) => self.traced[index].unwritten += counts,
                        None => *process.unnamed.entry(slot).or_default() += counts,
                    }
                }
            }
            Event::Ended(ring) => {
                self.summary.processes += 1;
                for counts in self.processes.remove(&ring).unwrap_or_default().unnamed.values() {
                    self.unwritten_losses.add(Loss::UnnamedCall, counts.calls);
                }
            }
            Event::Lost(loss, count) => self.unwritten_losses.add(loss, count),
        }
        Ok(())
    }

    fn name(&mut self, ring: RingId, slot: usize, function: Function) -> Result<(), Error> {
        let index = self.indexes.get(&function).copied().unwrap_or(self.traced.len());
        if index == self.traced.len() {
            let unwritten = Counts::default();
            self.writer.write(&Record::Tally { function: function.clone(), counts: unwritten })?;
            self.indexes.insert(function.clone(), index);
            self.gauges.functions.add((function.kind != FunctionKind::Script).into());
            self.traced.push(Traced { function, quota: Quota::default(), unwritten });
        }
        let process = self.processes.entry(ring).or_default();
        process.slots.insert(slot, index);
        self.traced[index].unwritten += process.unnamed.remove(&slot).unwrap_or_default();
        Ok(())
    }

    fn sample(&mut self, ring: RingId, message: &CallMessage) -> Result<(), Error> {
        let slots = &self.processes.entry(ring).or_default().slots;
        let Some(&index) = slots.get(&message.slot) else { return self.lose(Loss::BadMessage) };
        let Traced { function, quota, .. } = &mut self.traced[index];
        let (is_wanted, loss) = match quota.room_for(message.signature) {
            Room::Free if self.gauges.is_full() => (false, Some(Loss::OverSize)),
            Room::Free => (true, None),
            Room::Satisfied => (false, None),
            Room::OverCap => (false, Some(Loss::OverCap)),
        };
        if is_wanted {
            let Some(call) = message.decode(function, &self.root) else {
                return self.lose(Loss::BadMessage);
            };
            if quota.keep(call.id(), call.signature) {
                self.growth.add_call(index, call.signature);
                self.keep(call)?;
            }
        }
        loss.map_or(Ok(()), |loss| self.lose(loss))
    }

    fn keep(&mut self, call: Call) -> Result<(), Error> {
        let calls = u64::from(call.function.kind != FunctionKind::Script);
        self.writer.write(&Record::Call(call))?;
        self.summary.kept += calls;
        self.gauges.kept.add(calls);
        Ok(())
    }

    fn source(&mut self, source: Source) -> Result<(), Error> {
        self.gauges.first_script.get_or_init(|| source.file.clone());
        if self.sources.len() == MOST_SOURCES && !self.sources.contains(&source) {
            return self.lose(Loss::LostSource);
        }
        match self.sources.insert(source.clone()) {
            true => self.writer.write(&Record::Source(source)),
            false => Ok(()),
        }
    }

    fn contents(&mut self, contents: Contents) -> Result<(), Error> {
        let (names, room) = &mut self.contents;
        if self.gauges.is_full()
            || contents.text.len() > *room
            || !names.insert(contents.name.clone())
        {
            return Ok(());
        }
        *room -= contents.text.len();
        self.writer.write(&Record::Contents(contents))
    }

    fn candidate(&mut self, candidate: Candidate) -> Result<(), Error> {
        if self.gauges.is_full() {
            return Ok(());
        }
        match self.candidates.insert(codec::digest_candidate(&candidate)) {
            true => self.writer.write(&Record::Candidate(candidate)),
            false => Ok(()),
        }
    }

    /// A loss is a way to deal with a message, not an error.
    fn lose(&mut self, loss: Loss) -> Result<(), Error> {
        self.unwritten_losses.add(loss, 1);
        self.gauges.losses.add(1);
        Ok(())
    }

    fn write_counts(&mut self) -> Result<(), Error> {
        for traced in &mut self.traced {
            let counts = take(&mut traced.unwritten);
            if counts != Counts::default() {
                self.summary.calls += if traced.is_script() { 0 } else { counts.calls };
                self.summary.losses += &counts.losses();
                self.writer.write(&Record::Tally { function: traced.function.clone(), counts })?;
            }
        }
        let losses = take(&mut self.unwritten_losses);
        self.summary.losses += &losses;
        if !losses.is_empty() {
            self.writer.write(&Record::Losses(losses))?;
        }
        Ok(())
    }
}
