//! The secrets that a session has learnt of. They live in the tracer's memory alone.

use super::looks::{self, Reach};
use super::{encodings, stand_in};
use crate::model::Text;
use std::collections::HashMap;

const MOST_SECRETS: usize = 100_000;
const MOST_BYTES: usize = 16 << 20;

pub struct Secret {
    pub value: Text,
    /// What gave it away first.
    pub about: Text,
    pub reach: Reach,
    /// For a fragment of another secret: the same fragment of that one's stand-in.
    pub stand_in: Option<Text>,
}

impl Secret {
    pub fn new(value: &[u8], about: &[u8]) -> Self {
        Self {
            value: value.into(),
            about: about.into(),
            reach: looks::reach(value),
            stand_in: None,
        }
    }

    /// A fragment of one has a stand-in of its own.
    pub fn is_password_hash(&self) -> bool {
        self.about == super::shapes::PASSWORD_HASH.as_bytes() && self.stand_in.is_none()
    }
}

#[derive(Default)]
pub struct Known {
    pub all: Vec<Secret>,
    indexes: HashMap<Text, usize>,
    bytes: usize,
    /// By its memo key, whether a text that has been searched is an evident risk.
    pub searched: foldhash::HashMap<u128, bool>,
    /// Those that found no room. They are still replaced where they are named.
    pub turned_away: u64,
}

impl Known {
    pub fn index_of(&self, value: &[u8]) -> Option<usize> {
        self.indexes.get(value).copied()
    }

    /// Learns a secret, what it may be an encoding of, and the parts that code may split it into.
    pub fn learn(&mut self, value: &[u8], about: &[u8]) {
        if !self.add(Secret::new(value, about)) {
            return;
        }
        let mut forms = encodings::decodings(value);
        forms.extend(stand_in::basic_credentials(value).map(|(_, password)| password));
        forms.push(value.trim_ascii().into());
        for form in forms {
            let parts = form.split(|byte| b"|:;,. \r\n\\".contains(byte));
            for part in parts.filter(|part| part.len() >= 16 && looks::is_credential(part)) {
                self.add(Secret::new(part, about));
            }
            self.add(Secret::new(&form, about));
        }
    }

    /// Returns whether the secret is new.
    pub fn add(&mut self, secret: Secret) -> bool {
        if secret.value.is_empty() || self.indexes.contains_key(&secret.value) {
            return false;
        }
        if self.all.len() == MOST_SECRETS || self.bytes + secret.value.len() > MOST_BYTES {
            self.turned_away += 1;
            return false;
        }
        self.bytes += secret.value.len();
        self.indexes.insert(secret.value.clone(), self.all.len());
        self.all.push(secret);
        true
    }
}
