//! The service's key. It has no `Debug` and no `Display`, so that it is never printed by accident.

use crate::config::author::KEY_VARIABLE;
use crate::exit::usage;
use anyhow::Result;

/// A shorter one is a placeholder for a local server, and would be found all through ordinary code.
const SHORTEST_SECRET: usize = 8;

#[derive(Clone)]
pub struct Key(Option<String>);

impl Key {
    pub fn from_environment() -> Result<Self> {
        let value = std::env::var_os(KEY_VARIABLE).unwrap_or_default();
        let key = value.to_string_lossy().trim().to_owned();
        if !key.bytes().all(|it| it.is_ascii_graphic()) {
            return Err(usage(format!(
                "{KEY_VARIABLE} holds a space or a character that no key has. Set it to the key alone"
            )));
        }
        Ok(Self(Some(key).filter(|it| !it.is_empty())))
    }

    pub fn reveal(&self) -> Option<&str> {
        self.0.as_deref()
    }

    pub fn secret(&self) -> Option<&str> {
        self.reveal().filter(|it| it.len() >= SHORTEST_SECRET)
    }

    /// A service may repeat the key, above all when it refuses it.
    pub fn scrub(&self, text: &str) -> String {
        self.secret().map_or(text.into(), |key| text.replace(key, "***"))
    }
}
