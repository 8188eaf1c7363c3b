//! Who can read the project: `asis key add`, `remove` and `rotate`.
//!
//! Each writes private keys first, then the fixtures, and the list last. So whatever fails, the
//! fixtures open with a key that is on disk, and the same command can be run again.

use super::{Suite, texts};
use crate::config::key_file::KeyFile;
use crate::config::keys::{self, parse_public};
use crate::config::{Config, FILE_NAME, PRIVATE_KEY_VARIABLE};
use crate::exit::usage;
use crate::terminal;
use anyhow::{Context, Result};
use asis_suite::fixtures::sealed;
use asis_tracer::keys::{PrivateKey, PublicKey};
use serde_json::json;
use std::path::PathBuf;

pub struct Team {
    config: Config,
    fixtures: PathBuf,
    json: bool,
}

impl Team {
    pub fn load(suite: Suite, json: bool) -> Result<Self> {
        let config = Config::load()?;
        if let Some(out) = suite.out.as_ref().filter(|out| !out.is_dir()) {
            return Err(usage(format!("{} is no folder. Correct --out", terminal::path(out))));
        }
        let fixtures = suite.out.as_ref().unwrap_or(&config.out).join("observations");
        Ok(Self { config, fixtures, json })
    }

    pub fn add(&self, key: &str) -> Result<()> {
        let key = parse_public(key)?;
        let mut readers = self.config.readers()?;
        readers.extend((!readers.contains(&key)).then(|| key.clone()));
        sealed::share(&self.fixtures, &self.config.keyring()?, &readers)?;
        self.config.list_readers(&readers)?;
        self.report(
            &format!("Listed {key}. It opens the sealed tests and new recordings."),
            &readers,
        )
    }

    pub fn remove(&self, key: &str) -> Result<()> {
        let key = parse_public(key)?;
        let mut readers = self.config.listed_keys.clone();
        if !readers.contains(&key) {
            return Err(usage(format!(
                "{FILE_NAME} does not list {key}. `asis key` shows the list"
            )));
        }
        readers.retain(|it| *it != key);
        if readers.is_empty() {
            return Err(usage(
                "that is the only key listed. Add another first, or run `asis key rotate`",
            ));
        }
        sealed::renew(&self.fixtures, &self.config.keyring()?, &readers)?;
        self.config.list_readers(&readers)?;
        self.report(&format!("Removed {key}. It still opens old commits and recordings."), &readers)
    }

    pub fn rotate(&self) -> Result<()> {
        if keys::variable().is_some() {
            return Err(usage(format!(
                "asis cannot put a new key into {PRIVATE_KEY_VARIABLE}. Run `asis key export | \
                 asis key import`, unset it, and rotate then"
            )));
        }
        let (file, listed) = (KeyFile::of_user()?, &self.config.listed_keys);
        let shown = terminal::path(&file.path);
        let held = file.keyring()?.public();
        let old = held.iter().find(|key| listed.is_empty() || listed.contains(key));
        let old = old.ok_or_else(|| {
            usage(format!(
                "{shown} has no key that this project uses, so there is none to replace. \
                 `asis key` says how to get one"
            ))
        })?;
        let key = PrivateKey::generate();
        let new = key.public();
        let others = listed.iter().map(|it| if it == old { &new } else { it });
        let readers = if listed.is_empty() { vec![new.clone()] } else { others.cloned().collect() };
        // It fails where `renew` would for want of a key, and lets nobody new in.
        let present = if listed.is_empty() { std::slice::from_ref(old) } else { listed };
        sealed::share(&self.fixtures, &file.keyring()?, present)?;
        file.prepend(&key)?;
        let rest = || {
            sealed::renew(&self.fixtures, &file.keyring()?, &readers)?;
            self.config.list_readers(&readers)
        };
        rest()
            .with_context(|| format!("{shown} has a new key, which the project does not list"))?;
        let done = format!(
            "Replaced {old} with {new}. Both are in {shown}: back it up again, and renew any \
             {PRIVATE_KEY_VARIABLE} that holds the old one."
        );
        self.report(&done, &readers)
    }

    fn report(&self, done: &str, readers: &[PublicKey]) -> Result<()> {
        match self.json {
            true => terminal::print_json(&json!({ "listed": texts(readers) }))?,
            false => terminal::print(done)?,
        }
        terminal::note(format!(
            "Next: commit {FILE_NAME} and the suite, and give each server the new {FILE_NAME}"
        ));
        Ok(())
    }
}
