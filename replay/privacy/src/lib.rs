//! The one step by which values reach a fixture or the screen, as `docs/privacy.md` describes.
//!
//! [`Detector`] learns what is private, and [`substitute`] puts stand-ins in its places, which
//! replay must then prove harmless. `screen` hides it in what is only shown.

mod calls;
mod code;
mod detector;
mod exposure;
mod own;
mod screen;
pub mod substitute;
mod values;

pub use detector::Detector;
pub use exposure::Exposure;
pub use own::Revision;
pub use screen::{Cleared, Viewer};
pub use values::Part;

use anyhow::Result;
use asis_suite::FIXTURES;
use asis_suite::fixtures::sealed::{Keys, Vault};
use asis_tracer::keys::PrivateKey;
use asis_tracer::redact::{Key, Policy};
use code::Code;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

/// What the user has chosen.
pub struct Choices {
    /// None if the project wants nothing replaced or sealed.
    pub policy: Option<Policy>,
    /// Whether what does not hold with stand-ins is sealed, rather than left without a test.
    pub seals: bool,
    /// Whether real values are shown.
    pub reveals: bool,
    /// Takes the place of the key that stand-ins are otherwise drawn from.
    pub stand_in_key: Option<Key>,
}

pub struct Privacy {
    choices: Choices,
    /// Both are absolute, with links resolved.
    root: PathBuf,
    out: PathBuf,
    /// PHP's binary, if it is known, for the words of its messages.
    php: Option<PathBuf>,
    pub vault: Arc<Vault>,
    code: OnceLock<Code>,
    key: OnceLock<Key>,
}

impl Privacy {
    /// For the project in `root` and its suite in `out`.
    pub fn new(
        choices: Choices,
        keys: Box<dyn Keys>,
        root: PathBuf,
        out: PathBuf,
        php: Option<PathBuf>,
    ) -> Self {
        let vault = Arc::new(Vault::new(&out.join(FIXTURES), keys));
        Self { choices, root, out, php, vault, code: OnceLock::new(), key: OnceLock::new() }
    }

    /// Whether what does not hold with stand-ins is sealed, rather than left without a test.
    pub fn seals(&self) -> bool {
        self.choices.seals
    }

    /// The key that stand-ins and ids are drawn from. None if nothing is replaced.
    pub fn stand_in_key(&self) -> Result<Option<Key>> {
        self.choices.policy.as_ref().map(|_| self.key()).transpose()
    }

    /// None where nothing is hidden from the screen.
    fn policy_for_showing(&self) -> Option<&Policy> {
        self.choices.policy.as_ref().filter(|_| !self.choices.reveals)
    }

    fn code(&self, policy: &Policy) -> &Code {
        self.code.get_or_init(|| Code::read(&self.root, &self.out, self.php.as_deref(), policy))
    }

    /// For a command that may store the same call twice, and must then give it the same stand-ins.
    /// The user gets a key if they have none.
    pub fn fix_stand_ins(&self) -> Result<()> {
        let needs_key = self.choices.policy.is_some() && self.choices.stand_in_key.is_none();
        if needs_key { self.vault.make_own_key() } else { Ok(()) }
    }

    /// The one that stand-ins are drawn from. Where there is no key, any will do.
    fn key(&self) -> Result<Key> {
        if let Some(key) = self.choices.stand_in_key.as_ref().or(self.key.get()) {
            return Ok(key.clone());
        }
        let key = self.vault.stand_in_key()?.unwrap_or_else(|| Key::of(&PrivateKey::generate()));
        Ok(self.key.get_or_init(|| key).clone())
    }
}
