//! Holds what recording costs near a share of the program's own CPU time.
//!
//! Timing each hook would cost more than the hook, and the tracer does part of its work only when
//! the session ends. So the cost is reckoned from counts. The prices are rough, from a profile of
//! WordPress on a 2 GHz core, so a faster machine stays further within its budget.

use crate::sys;

const CALL_NS: u64 = 25;
const EXCHANGE_NS: u64 = 2_000;
const FUNCTION_NS: u64 = 20_000;
const COPY_NS: u64 = 5_000;
const COPIED_BYTE_NS: u64 = 20;
/// These two are the tracer's: decoding, redaction and compression.
const SENT_NS: u64 = 50_000;
const SENT_BYTE_NS: u64 = 190;

pub enum Work {
    Calls(u32),
    Exchange,
    /// Declaring one.
    Function,
    Copy {
        bytes: usize,
    },
    Sent {
        bytes: usize,
    },
}

pub struct Overhead {
    percent: Option<u32>,
    started_ns: u64,
    spent_ns: u64,
}

impl Overhead {
    pub fn new(percent: Option<u32>) -> Self {
        Self { percent, started_ns: sys::cpu_ns(), spent_ns: 0 }
    }

    pub fn charge(&mut self, work: Work) {
        self.spent_ns += match work {
            Work::Calls(calls) => u64::from(calls) * CALL_NS,
            Work::Exchange => EXCHANGE_NS,
            Work::Function => FUNCTION_NS,
            Work::Copy { bytes } => COPY_NS + bytes as u64 * COPIED_BYTE_NS,
            Work::Sent { bytes } => SENT_NS + bytes as u64 * SENT_BYTE_NS,
        };
    }

    pub fn is_over_budget(&self) -> bool {
        self.percent.is_some_and(|percent| {
            self.spent_ns * 100 > sys::cpu_ns().saturating_sub(self.started_ns) * u64::from(percent)
        })
    }
}
