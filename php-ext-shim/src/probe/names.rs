//! The keys and names that replayed code has used, in whatever array, object or state variable.
//!
//! State is pruned to these. That keeps more than was read, since a key of one array is kept in
//! all, but it holds however arrays are copied, and replay checks the result.

use crate::hash::{self, WordMap};
use std::fmt::Write;

#[derive(Default)]
pub struct Names {
    /// Each name, with the last period in which it was used.
    used: WordMap<(u64, Vec<u8>)>,
    period: u64,
}

impl Names {
    pub fn touch(&mut self, name: &[u8]) {
        self.used.entry(hash::of_bytes(name)).or_insert_with(|| (0, name.into())).0 = self.period;
    }

    pub fn start_period(&mut self) -> u64 {
        self.period += 1;
        self.period
    }

    pub fn since(&self, period: u64) -> Vec<u64> {
        self.used.iter().filter(|(_, (last, _))| *last >= period).map(|(&key, _)| key).collect()
    }

    /// The names, percent-escaped and each ended by a space.
    pub fn report(&self) -> Vec<u8> {
        let mut report = String::new();
        for (_, name) in self.used.values() {
            for &byte in name {
                let _ = match byte.is_ascii_graphic() && byte != b'%' {
                    true => report.write_char(byte.into()),
                    false => write!(report, "%{byte:02X}"),
                };
            }
            report.push(' ');
        }
        report.into()
    }
}
