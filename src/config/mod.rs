//! The project and its settings: `asis.toml` over the defaults. Commands lay their flags on top.

pub mod author;
mod file;
mod filter;
pub mod key_file;
pub mod key_list;
pub mod keys;
pub mod presets;
mod redact;
mod strength;
mod sudo;
mod values;

pub use filter::{parse_glob, php_extension};
pub use keys::PRIVATE_KEY_VARIABLE;
pub use redact::{KEY_VARIABLE, Reveal};
pub use strength::parse_percentage;

use anyhow::{Context, Result};
use asis_lock::FileRules;
use asis_shim::session::Limits;
use asis_source::composer;
use asis_suite::Framework;
use asis_tools::plan;
use asis_tracer::keys::PublicKey;
use bytesize::ByteSize;
use presets::Preset;
use std::path::{Path, PathBuf};
use std::time::Duration;

pub const FILE_NAME: &str = "asis.toml";

/// Within the root: what asis keeps for itself, and is not committed.
pub const STATE_FOLDER: &str = ".asis";

/// Paths from the file are absolute here, except for a program that is to be found on `PATH`.
#[derive(Debug)]
pub struct Config {
    /// Absolute, with links resolved.
    pub root: PathBuf,
    /// `asis.toml`, if there is one.
    pub file: Option<PathBuf>,
    pub composer: composer::Folders,
    include: Vec<String>,
    exclude: Option<Vec<String>>,
    php: PathBuf,
    phpunit: Option<PathBuf>,
    pest: Option<PathBuf>,
    pub framework: Option<Framework>,
    pub bootstrap: Option<PathBuf>,
    /// Where tests are written.
    pub out: PathBuf,
    pub only: Vec<String>,
    pub record: Limits,
    /// Those under `[keys]`. [`Config::readers`] has the ones to encrypt for.
    pub listed_keys: Vec<PublicKey>,
    redact: redact::Redact,
    /// Of one recording.
    pub max_size: ByteSize,
    /// What recording may cost, in percent.
    pub overhead: Option<u32>,
    pub attach: Attach,
    pub generate: Generate,
    pub files: FileRules,
    pub check: Check,
    pub mutate: strength::Mutate,
    pub amplify: strength::Amplify,
    pub lint: strength::Lint,
    pub author: author::Settings,
    pub export_out: Option<PathBuf>,
    pub report_html: Option<PathBuf>,
    /// A file or a folder.
    pub rules: PathBuf,
    pub plan: plan::Settings,
}

#[derive(Debug, Default)]
pub struct Attach {
    pub duration: Option<Duration>,
    pub pool: Option<String>,
    /// The project's root as the running PHP sees it.
    pub root: Option<PathBuf>,
}

#[derive(Debug, Default)]
pub struct Check {
    /// The git reference that edits are measured from.
    pub base: Option<String>,
    pub fail_fast: bool,
    pub allow_internal: bool,
    pub junit: Option<PathBuf>,
    pub markdown: Option<PathBuf>,
}

#[derive(Debug)]
pub struct Generate {
    pub tests_per_function: usize,
    pub case_timeout: Duration,
    pub max_fixture_size: Option<u64>,
    pub ignore_sinks: Vec<String>,
    pub minimize: bool,
    pub sealed: bool,
}

impl Config {
    /// Reads the `asis.toml` in the current folder or the nearest above it.
    pub fn load() -> Result<Self> {
        let root = Self::root()?;
        if root.join(FILE_NAME).exists() { file::read(&root) } else { Ok(Self::defaults(&root)) }
    }

    /// The folder of that file, or else the current one.
    pub fn root() -> Result<PathBuf> {
        let here = current_folder()?;
        Ok(here.ancestors().find(|folder| folder.join(FILE_NAME).exists()).unwrap_or(&here).into())
    }

    pub fn defaults(root: &Path) -> Self {
        let Preset { caches, world, commands, .. } = Preset::of(root).unwrap_or_default();
        Self {
            root: root.to_owned(),
            file: None,
            composer: composer::Folders::of(root),
            include: Vec::new(),
            exclude: None,
            php: "php".into(),
            phpunit: None,
            pest: None,
            framework: None,
            bootstrap: None,
            out: root.join("tests/current-behaviour"),
            only: Vec::new(),
            record: Limits::default(),
            listed_keys: Vec::new(),
            redact: redact::Redact::default(),
            max_size: ByteSize::mib(512),
            overhead: None,
            attach: Attach::default(),
            check: Check::default(),
            files: FileRules { project: Vec::new(), caches, world, commands },
            generate: Generate {
                tests_per_function: 16,
                case_timeout: Duration::from_secs(5),
                max_fixture_size: None,
                ignore_sinks: Vec::new(),
                minimize: false,
                sealed: true,
            },
            mutate: strength::Mutate::default(),
            amplify: strength::Amplify::default(),
            lint: strength::Lint::default(),
            author: author::Settings::default(),
            export_out: None,
            report_html: None,
            rules: root.join("asis-rules.toml"),
            plan: plan::Settings::default(),
        }
    }

    /// How the user runs asis: as Composer installed it, or else from `PATH`.
    pub fn asis(&self) -> String {
        let composers = self.root.join(self.composer.script("asis"));
        if composers.is_file() { crate::terminal::shell_word(&composers) } else { "asis".into() }
    }

    /// The PHP binary to use: the flag, the key, or `php`.
    pub fn php<'a>(&'a self, flag: Option<&'a Path>) -> &'a Path {
        flag.unwrap_or(&self.php)
    }

    /// PHPUnit's script, as an absolute path: the flag, the key, Composer's, or the one on `PATH`.
    pub fn phpunit(&self, flag: Option<&Path>) -> Result<PathBuf> {
        self.script(Framework::PhpUnit, flag.or(self.phpunit.as_deref()), "phpunit/phpunit")
    }

    /// The same for Pest. `None` if none was named and none is installed.
    pub fn pest(&self, flag: Option<&Path>) -> Result<Option<PathBuf>> {
        let named = flag.or(self.pest.as_deref());
        let script = self.script(Framework::Pest, named, "pestphp/pest");
        if named.is_some() { script.map(Some) } else { Ok(script.ok()) }
    }

    fn script(&self, of: Framework, named: Option<&Path>, package: &str) -> Result<PathBuf> {
        let name = of.to_string().to_lowercase();
        let composers = self.root.join(self.composer.script(&name));
        let wanted = named.unwrap_or(if composers.is_file() { &composers } else { name.as_ref() });
        // PHP runs it, so a file need not be executable.
        if wanted.is_file() {
            return Ok(std::path::absolute(wanted)?);
        }
        which::which(wanted).ok().with_context(|| {
            format!(
                "cannot find {of} as `{}`. Run `composer require --dev {package}`, \
                 or name its script with --{name} or `{name}` in {FILE_NAME}",
                wanted.display()
            )
        })
    }
}

/// With links resolved, as PHP reports paths.
pub fn current_folder() -> Result<PathBuf> {
    std::env::current_dir().context("cannot tell the current folder; change to one that exists")
}
