//! The settings under `[redact]`, and what the commands make of them.

use super::Config;
use super::keys::Readers;
use crate::exit::usage;
use anyhow::Result;
use asis_privacy::{Choices, Privacy};
use asis_suite::fixtures::sealed;
use asis_tracer::keys::{Keyring, PrivateKey, PublicKey};
use asis_tracer::redact::{Key, Masker, Names, Pattern, Personal, Policy};
use std::path::Path;

/// Takes the place of the key that stand-ins are drawn from.
pub const KEY_VARIABLE: &str = "ASIS_REDACTION_KEY";

#[derive(Debug, Default)]
pub struct Redact {
    pub is_off: bool,
    pub policy: Policy,
}

#[derive(clap::Args, Clone, Copy, Default)]
pub struct Reveal {
    /// Show real values, secrets and personal data too, in the place of stand-ins and stars
    #[arg(long)]
    reveal: bool,
}

impl sealed::Keys for Config {
    fn keyring(&self) -> Result<Keyring> {
        self.keyring()
    }

    fn own(&self) -> Result<PrivateKey> {
        Readers::own()?.announce();
        Ok(self.keyring()?.0.remove(0))
    }

    /// The list goes into the commit, where servers and teammates find it.
    fn readers(&self) -> Result<Vec<PublicKey>> {
        let readers = self.readers()?;
        if self.listed_keys.is_empty() {
            self.list_readers(&readers)?;
        }
        Ok(readers)
    }
}

fn stand_in_key() -> Result<Option<Key>> {
    let key = |phrase: std::ffi::OsString| {
        Key::from_phrase(phrase.as_encoded_bytes()).ok_or_else(|| {
            usage(format!(
                "{KEY_VARIABLE} has fewer than {} characters, so it could be guessed. \
                 Set it to the output of `openssl rand -hex 32`, or unset it",
                Key::SHORTEST_PHRASE
            ))
        })
    };
    std::env::var_os(KEY_VARIABLE).map(key).transpose()
}

impl Config {
    /// The names that the extension looks out for, besides its own.
    pub fn secret_names(&self) -> Option<Names> {
        (!self.redact.is_off).then(|| self.redact.policy.names.clone())
    }

    pub fn masker(&self) -> Option<Masker> {
        (!self.redact.is_off).then(|| Masker::new(self.redact.policy.clone()))
    }

    /// For the suite in `out`, which is absolute, with links resolved.
    pub fn privacy(&self, out: &Path, reveal: Reveal) -> Result<Privacy> {
        let choices = Choices {
            policy: (!self.redact.is_off).then(|| self.redact.policy.clone()),
            seals: self.generate.sealed,
            reveals: reveal.reveal,
            stand_in_key: stand_in_key()?,
        };
        let (keys, php) = (Box::new(Self::load()?), which::which(&self.php).ok());
        Ok(Privacy::new(choices, keys, self.root.clone(), out.into(), php))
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
        "iban" => Ok(Personal::Iban),
        _ => Err(format!(r#"expected "email", "ip", "phone" or "iban", found {kind:?}"#)),
    }
}
