//! The secrets that have been learnt. They live in memory alone.

use super::looks::{self, Reach};
use super::{encodings, stand_in};
use crate::model::Text;
use std::collections::{BTreeMap, BTreeSet};

#[derive(Clone, Debug)]
pub struct Secret {
    pub value: Text,
    /// What gave it away, such as `constant DB_PASSWORD`.
    pub about: Text,
    /// An address or the like, which opens no door.
    pub is_personal: bool,
    /// The code has it of its own: as a constant, in its environment or in its source.
    pub is_declared: bool,
    /// It is known only as a digest of another secret, or as what one decodes to.
    pub is_computed: bool,
    pub(super) reach: Reach,
    /// The functions whose calls named it, if it is too plain to be searched for anywhere else.
    pub(super) functions: BTreeSet<Text>,
}

/// Where a secret was met.
#[derive(Clone, Copy, Default)]
pub struct Origin<'a> {
    pub about: &'a [u8],
    pub function: &'a [u8],
    pub is_personal: bool,
    pub is_declared: bool,
    pub is_computed: bool,
}

/// By value, so that nothing depends on the order in which they were learnt.
#[derive(Clone, Default)]
pub struct Known(pub BTreeMap<Text, Secret>);

impl Known {
    /// Learns a secret, what it may be an encoding of, and the parts that code may split it into.
    pub fn learn(&mut self, value: &[u8], origin: Origin) {
        if !self.add(value, origin) {
            return;
        }
        let mut forms = encodings::decodings(value);
        forms.extend(stand_in::basic_credentials(value).map(|(_, password)| password));
        forms.push(value.trim_ascii().into());
        for form in forms {
            let parts = form.split(|byte| b"|:;,. \r\n\\".contains(byte));
            for part in parts.filter(|part| part.len() >= 16 && looks::is_credential(part)) {
                self.add(part, origin);
            }
            self.add(&form, origin);
            if origin.is_personal {
                looks::telling_mailbox(&form).map(|name| self.add(name, origin));
            } else {
                encodings::raw_bytes(&form)
                    .map(|raw| self.add(&raw, Origin { is_computed: true, ..origin }));
            }
        }
    }

    /// Returns whether that told anything new.
    pub fn add(&mut self, value: &[u8], origin: Origin) -> bool {
        let Origin { about, function, is_personal, is_declared, is_computed } = origin;
        if value.is_empty() {
            return false;
        }
        let mut is_new = !self.0.contains_key(value);
        if is_new {
            let (value, about, reach) = (value.to_vec(), about.to_vec(), looks::reach(value));
            let functions = BTreeSet::new();
            let secret =
                Secret { value, about, is_personal, is_declared, is_computed, reach, functions };
            self.0.insert(secret.value.clone(), secret);
        }
        let secret = self.0.get_mut(value).expect("it was just entered");
        is_new |= (secret.is_personal && !is_personal) || (is_declared && !secret.is_declared);
        secret.is_personal &= is_personal;
        secret.is_declared |= is_declared;
        secret.is_computed &= is_computed;
        if !is_computed && about < &secret.about[..] {
            secret.about = about.into();
        }
        if secret.reach == Reach::Call && !secret.functions.contains(function) {
            is_new |= secret.functions.insert(function.into());
        }
        is_new
    }
}
