//! The keys that a command works with: the user's private ones, and the project's public ones.

use super::key_file::{self, KeyFile};
use super::{Config, FILE_NAME, key_list};
use crate::exit::usage;
use crate::terminal;
use crate::written::Text;
use anyhow::{Context, Result};
use asis_tracer::keys::{Keyring, PublicKey};
use std::ffi::OsString;
use std::path::PathBuf;

/// Holds private keys, in place of the user's file.
pub const PRIVATE_KEY_VARIABLE: &str = "ASIS_KEY";

/// Those for whom asis encrypts, and why it is they.
pub struct Readers {
    /// Never empty.
    pub keys: Vec<PublicKey>,
    pub source: Source,
}

pub enum Source {
    Listed,
    Variable,
    File { path: PathBuf, is_new: bool },
}

impl Readers {
    /// The user's newest key. One is made if they have none.
    pub fn own() -> Result<Self> {
        if let Some(Keyring(keys)) = from_variable()? {
            return Ok(Self { keys: vec![keys[0].public()], source: Source::Variable });
        }
        let file = KeyFile::of_user()?;
        let (key, is_new) = file.newest_or_made()?;
        Ok(Self { keys: vec![key.public()], source: Source::File { path: file.path, is_new } })
    }

    /// Tells the user of a key that was made for them just now.
    pub fn announce(&self) {
        if let Source::File { path, is_new: true } = &self.source {
            terminal::note(format!(
                "Made your private key in {}. Back it up: without it, nobody can read your \
                 recordings or run your sealed tests.",
                terminal::path(path)
            ));
        }
    }
}

/// CI leaves a secret empty where it withholds it, so that counts as unset.
pub fn variable() -> Option<OsString> {
    let value = std::env::var_os(PRIVATE_KEY_VARIABLE);
    value.filter(|it| !it.as_encoded_bytes().trim_ascii().is_empty())
}

/// Where the keys at hand come from, in words.
pub fn place() -> String {
    let file = KeyFile::locate().ok().flatten().filter(|_| variable().is_none());
    file.map_or(PRIVATE_KEY_VARIABLE.into(), |file| terminal::path(&file.path))
}

/// If there is a keyring, it has a key.
fn from_variable() -> Result<Option<Keyring>> {
    let Some(value) = variable() else { return Ok(None) };
    key_file::parse_some(&Text::of(PRIVATE_KEY_VARIABLE.as_ref(), Ok(value.as_encoded_bytes()))?)
        .map(Some)
}

/// The private keys at hand, newest first. They are the user's, and the same in every project.
pub fn at_hand() -> Result<Keyring> {
    match (from_variable()?, KeyFile::locate()?) {
        (Some(keyring), _) => Ok(keyring),
        (None, None) => Ok(Keyring::default()),
        (None, Some(file)) => file.keyring(),
    }
}

impl Config {
    /// See [`at_hand`]. It makes no key.
    pub fn keyring(&self) -> Result<Keyring> {
        at_hand()
    }

    /// The keys in `asis.toml`. If it lists none, the user's own, which is made on first need.
    pub fn readers(&self) -> Result<Vec<PublicKey>> {
        let readers = self.unannounced_readers()?;
        readers.announce();
        Ok(readers.keys)
    }

    /// As [`Config::readers`], for a command that has to choose when it speaks.
    pub fn unannounced_readers(&self) -> Result<Readers> {
        match self.listed_keys.is_empty() {
            false => Ok(Readers { keys: self.listed_keys.clone(), source: Source::Listed }),
            true => Readers::own().with_context(|| {
                format!("{FILE_NAME} lists no public key under [keys], so asis needs one of yours")
            }),
        }
    }

    /// Makes these the list in `asis.toml`, and changes nothing else there.
    pub fn list_readers(&self, readers: &[PublicKey]) -> Result<()> {
        let path = self.root.join(FILE_NAME);
        key_list::write(&path, readers)
            .with_context(|| format!("cannot list the public keys in {}", terminal::path(&path)))
    }
}

/// An error about a key never quotes it, since it may be a private one with a typo.
pub fn parse_public(text: &str) -> Result<PublicKey> {
    match asis_tracer::keys::find_private(text) {
        Some(_) => Err(usage(
            "that is a private key, which must stay with its owner. Ask them for their public \
             key: it starts with age1, and `asis key` shows it",
        )),
        None => text.parse().map_err(|error| usage(format!("cannot use that key: {error}"))),
    }
}
