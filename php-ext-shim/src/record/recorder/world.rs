//! Passes state variables and outside calls to the copies that are open.

use super::Recorder;
use crate::abi::Mention;
use crate::record::capture::Capture;
use crate::record::overhead::Work;
use crate::record::sampler::Reason;
use crate::session::Limits;
use crate::wire::ExchangeKind;

/// A collaborator's call that is larger gets no double.
const COLLABORATOR_BYTES: usize = 64 << 10;
/// The buffers of a larger exchange are freed.
const SPARE_BYTES: usize = 4 << 10;

impl Recorder {
    /// `index` counts the open calls from the innermost. None stands for the request.
    pub fn mention(
        &mut self,
        index: Option<usize>,
        kind: u8,
        name: &[u8],
        has_value: bool,
    ) -> Mention {
        let capture = match index {
            Some(index) => self.stacks.open_capture(index),
            None => self.requests.capture(),
        };
        capture.map_or(Mention::Known, |it| it.open_variable(kind, name, has_value))
    }

    /// The copies that are open, the request's last. It counts whether or not there is one.
    pub fn depth(&self) -> usize {
        self.stacks.open_captures() + 1
    }

    /// Visits the open copies that are whole, but for the outermost `floor`.
    fn above(&mut self, floor: usize, mut visit: impl FnMut(&mut Capture)) {
        let calls = self.depth().saturating_sub(floor.max(1));
        for index in 0..calls {
            self.stacks.open_capture(index).filter(|it| it.loss.is_none()).map(&mut visit);
        }
        self.requests.capture().filter(|it| floor == 0 && it.loss.is_none()).map(visit);
    }

    pub fn wants_exchange(&mut self, floor: usize) -> bool {
        let mut is_wanted = false;
        self.above(floor, |_| is_wanted = true);
        is_wanted
    }

    pub fn start_exchange(&mut self, kind: ExchangeKind, floor: usize) -> Box<Capture> {
        let mut limits = self.link.settings.limits;
        if kind == ExchangeKind::Collaborator {
            limits = Limits { call_bytes: COLLABORATOR_BYTES, ..limits };
            self.above(floor, Capture::note_enter);
        }
        let Some(mut capture) = self.spare.take() else {
            return Box::new(Capture::new(limits, Reason::Periodic));
        };
        capture.renew(limits);
        capture
    }

    pub fn end_exchange(
        &mut self,
        mut call: Box<Capture>,
        kind: ExchangeKind,
        name: &[u8],
        floor: usize,
    ) {
        self.overhead.charge(Work::Exchange);
        call.note_handles(true);
        let items = call.loss.is_none().then(|| call.parts());
        self.above(floor, |capture| capture.note_exchange(kind, name, items));
        self.spare = (call.loss.is_none() && call.size() <= SPARE_BYTES).then_some(call);
    }
}
