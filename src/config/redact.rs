//! The settings under `[redact]`, and the key that stand-ins are drawn from.

use super::{Config, STATE_FOLDER};
use crate::exit::usage;
use anyhow::{Context, Result};
use asis_tracer::redact::{Key, Masker, Names, Pattern, Personal, Policy};

/// Gives several hosts the same stand-ins.
pub const KEY_VARIABLE: &str = "ASIS_REDACTION_KEY";

/// Beside the folder of recordings, so that copying that folder leaves it behind.
const KEY_FILE: &str = "redaction.key";

#[derive(Debug, Default)]
pub struct Redact {
    pub is_off: bool,
    pub policy: Policy,
}

impl Config {
    /// The names that the extension looks out for, besides its own.
    pub fn secret_names(&self) -> Option<Names> {
        (!self.redact.is_off).then(|| self.redact.policy.names.clone())
    }

    pub fn masker(&self) -> Option<Masker> {
        (!self.redact.is_off).then(|| Masker::new(self.redact.policy.clone()))
    }

    fn redaction_key(&self) -> Result<Key> {
        if let Some(phrase) = std::env::var_os(KEY_VARIABLE) {
            return Key::from_phrase(phrase.as_encoded_bytes()).ok_or_else(|| {
                usage(format!(
                    "{KEY_VARIABLE} has fewer than {} characters, so it could be guessed. \
                     Set it to the output of `openssl rand -hex 32`, or unset it",
                    Key::SHORTEST_PHRASE
                ))
            });
        }
        let path = self.root.join(STATE_FOLDER).join(KEY_FILE);
        Key::from_file(&path).with_context(|| {
            format!(
                "cannot use the redaction key in {} (delete it to get a new one, or set {KEY_VARIABLE})",
                path.display()
            )
        })
    }
}

pub fn parse_name(name: &str) -> Result<String, String> {
    match name.matches('*').count() {
        ..=3 => Ok(name.into()),
        _ => Err(format!("{name:?} has more than three `*`; list several names instead")),
    }
}

pub fn parse_pattern(source: &str) -> Result<Pattern, String> {
    Pattern::new(source).map_err(|error| {
        let text = error.to_string();
        let cause = text.lines().last().unwrap_or_default().trim_start_matches("error: ");
        format!("{source:?} is no regular expression ({cause}); write one such as 'ACME-\\d{{8}}'")
    })
}

pub fn parse_personal(kind: &str) -> Result<Personal, String> {
    match kind {
        "email" => Ok(Personal::Email),
        "ip" => Ok(Personal::Ip),
        "phone" => Ok(Personal::Phone),
        _ => Err(format!(r#"expected "email", "ip" or "phone", found {kind:?}"#)),
    }
}
