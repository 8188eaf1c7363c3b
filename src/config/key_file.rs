//! The user's private keys: a file in age's identity format, outside every project.

use super::keys::PRIVATE_KEY_VARIABLE;
use super::sudo::Invoker;
use crate::exit::usage;
use crate::terminal;
use crate::written::{self, Text};
use anyhow::{Context, Result};
use asis_tracer::keys::{Keyring, PrivateKey};
use std::fs::{DirBuilder, File};
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
use std::path::{Path, PathBuf};

const WITHIN_CONFIGURATION: &str = "asis/keys.txt";

/// Beside a file that was made under sudo, which hides the user's `XDG_CONFIG_HOME`. Their own
/// commands read a file with this mark wherever that variable points.
const SUDO_MARK: &str = "made-under-sudo";

pub struct KeyFile {
    pub path: PathBuf,
    /// Where it would be without `XDG_CONFIG_HOME`.
    in_home: Option<PathBuf>,
    invoker: Option<Invoker>,
}

impl KeyFile {
    /// `None` if the user has no home.
    pub fn locate() -> Result<Option<Self>> {
        let invoker = Invoker::find()?;
        let home = invoker.as_ref().map_or_else(std::env::home_dir, |it| it.home.clone());
        let file_in = |folder: Option<PathBuf>| {
            folder.filter(|it| it.is_absolute()).map(|it| it.join(WITHIN_CONFIGURATION))
        };
        let in_home = file_in(home.map(|home| home.join(".config")));
        let path = file_in(std::env::var_os("XDG_CONFIG_HOME").map(PathBuf::from));
        Ok(path.or(in_home.clone()).map(|path| Self { path, in_home, invoker }))
    }

    pub fn of_user() -> Result<Self> {
        Self::locate()?.with_context(|| {
            format!(
                "this user has no home folder to keep a key in. Set XDG_CONFIG_HOME to a private \
                 folder, or {PRIVATE_KEY_VARIABLE} to a key"
            )
        })
    }

    /// Empty if there is no file.
    pub fn keyring(&self) -> Result<Keyring> {
        self.as_owner(|| {
            let mut keys = parse(&read(&self.path)?)?;
            let other = self.in_home.as_ref().filter(|&it| *it != self.path);
            if let Some(other) = other.filter(|it| it.with_file_name(SUDO_MARK).exists()) {
                keys.extend(parse(&read(other)?)?);
            }
            Ok(Keyring(keys))
        })
    }

    /// With whether it was made just now.
    pub fn newest_or_made(&self) -> Result<(PrivateKey, bool)> {
        if let Some(key) = self.keyring()?.0.into_iter().next() {
            return Ok((key, false));
        }
        self.update(|text, known| {
            // Another command may have been faster.
            if let Some(key) = known.first() {
                return Ok((key.clone(), false));
            }
            if self.invoker.is_some() && self.in_home.as_ref() == Some(&self.path) {
                File::create(self.path.with_file_name(SUDO_MARK))?;
            }
            let key = PrivateKey::generate();
            text.insert_str(0, &entry(&key));
            Ok((key, true))
        })
    }

    /// Makes `key` the newest.
    pub fn prepend(&self, key: &PrivateKey) -> Result<()> {
        self.update(|text, _| {
            text.insert_str(0, &entry(key));
            Ok(())
        })
    }

    /// Adds those that are not there yet, as the oldest, and returns them.
    pub fn append(&self, keys: &[PrivateKey]) -> Result<Vec<PrivateKey>> {
        self.update(|text, known| {
            let mut added: Vec<PrivateKey> = Vec::new();
            for key in keys {
                if known.iter().chain(&added).all(|it| it.public() != key.public()) {
                    text.extend((!text.is_empty() && !text.ends_with('\n')).then_some('\n'));
                    text.push_str(&entry(key));
                    added.push(key.clone());
                }
            }
            Ok(added)
        })
    }

    /// One command at a time changes the file, and replaces it whole.
    fn update<T>(&self, edit: impl FnOnce(&mut String, &[PrivateKey]) -> Result<T>) -> Result<T> {
        let update = || {
            DirBuilder::new().recursive(true).mode(0o700).create(self.path.with_file_name(""))?;
            let lock = self.path.with_extension("lock");
            let lock = File::options().create(true).append(true).mode(0o600).open(lock)?;
            lock.lock()?;
            let before = read(&self.path)?;
            let mut text = before.text.clone();
            let result = edit(&mut text, &parse(&before)?)?;
            if text != before.text {
                written::replace(&self.path, &text, 0o600)?;
            }
            Ok(result)
        };
        let kept = self.as_owner(update);
        kept.with_context(|| format!("cannot keep a key in {}", terminal::path(&self.path)))
    }

    fn as_owner<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        let _rights = self.invoker.as_ref().map(Invoker::assume).transpose()?;
        work()
    }
}

fn read(path: &Path) -> Result<Text> {
    match path.try_exists() {
        Ok(false) => Text::new(terminal::path(path), b""),
        _ => Text::read(path),
    }
}

fn entry(key: &PrivateKey) -> String {
    format!("# public key: {}\n{}\n", key.public(), key.reveal())
}

/// An error names the line and never quotes it.
fn parse(file: &Text) -> Result<Vec<PrivateKey>> {
    // A lone CR ends a comment too.
    let lines = file.text.lines().zip(1..);
    let lines = lines.flat_map(|(line, at)| line.split('\r').map(move |line| (line, at)));
    let lines = lines.map(|(line, at)| (line.split_once('#').map_or(line, |it| it.0), at));
    let words = lines.flat_map(|(line, at)| line.split_whitespace().map(move |word| (word, at)));
    words.map(|(word, at)| word.parse().map_err(|error| file.error_on(at, error))).collect()
}

/// For text that is meant to hand keys over.
pub fn parse_some(file: &Text) -> Result<Keyring> {
    match parse(file)? {
        keys if keys.is_empty() => Err(usage(format!(
            "{} holds no private key. `asis key export` prints yours",
            file.name
        ))),
        keys => Ok(Keyring(keys)),
    }
}
