//! What the commands that write a suite share: their flags, the PHP and the test runner.

use super::SuiteArgs;
use crate::config::{Config, Reveal};
use crate::exit::usage;
use crate::php::{Launcher, Mode};
use crate::terminal;
use anyhow::Result;
use asis_lock::TestRunner;
use asis_suite::Framework;
use asis_tools::intent::Lookup;
use asis_worker::{Php, Project};
use std::path::{Component, Path, PathBuf};

/// Where the suite is, and how its code is loaded.
#[derive(clap::Args)]
pub struct LockArgs {
    #[command(flatten)]
    suite: SuiteArgs,
    /// A file that loads the code [default: the files that the recording loaded]
    #[arg(long, value_name = "FILE")]
    bootstrap: Option<PathBuf>,
}

/// What the tests are written for.
#[derive(clap::Args)]
pub struct TestingArgs {
    /// phpunit or pest [default: that of the suite, or phpunit]
    #[arg(long, value_name = "NAME")]
    framework: Option<Framework>,
    /// PHPUnit's script [default: vendor/bin/phpunit, or phpunit]
    #[arg(long, value_name = "FILE")]
    phpunit: Option<PathBuf>,
    /// Pest's script [default: vendor/bin/pest, or pest]
    #[arg(long, value_name = "FILE")]
    pest: Option<PathBuf>,
}

/// `path` with links resolved, as far as it exists.
pub fn resolved(path: &Path) -> Result<PathBuf> {
    let mut resolved = PathBuf::new();
    for part in std::path::absolute(path)?.components() {
        match part {
            Component::ParentDir => _ = resolved.pop(),
            _ => resolved.push(part),
        }
        resolved = resolved.canonicalize().unwrap_or(resolved);
    }
    Ok(resolved)
}

pub fn php(launcher: &Launcher, mode: Mode) -> Result<Php> {
    Ok(Php { binary: launcher.php.path.clone(), environment: launcher.environment(mode)? })
}

impl LockArgs {
    pub fn with_php(php: Option<PathBuf>) -> Self {
        Self { suite: SuiteArgs { php, out: None, reveal: Reveal::default() }, bootstrap: None }
    }

    pub fn out(&self, config: &Config) -> Result<PathBuf> {
        let out = resolved(self.suite.out(config))?;
        if out.is_file() {
            return Err(usage(format!("{} is a file. Give --out a folder", terminal::path(&out))));
        }
        Ok(out)
    }

    pub fn bootstrap(&self, config: &Config) -> Result<Option<PathBuf>> {
        let find = |path: &PathBuf| match path.is_file() {
            true => resolved(path),
            false => Err(usage(format!(
                "the bootstrap {} does not exist, or is no file. Correct its path, or leave it out",
                terminal::path(path)
            ))),
        };
        self.bootstrap.as_ref().or(config.bootstrap.as_ref()).map(find).transpose()
    }

    pub fn launcher(&self, config: &Config) -> Result<Launcher> {
        self.suite.launcher(config)
    }

    pub fn reveal(&self) -> Reveal {
        self.suite.reveal
    }

    pub fn project(&self, config: &Config, launcher: &Launcher) -> Result<Project> {
        super::project(config, &self.out(config)?, launcher, self.suite.reveal)
    }

    pub fn lookup(&self, config: &Config) -> Result<Lookup> {
        Ok(Lookup { bootstrap: self.bootstrap(config)?, sources: config.sources() })
    }
}

impl TestingArgs {
    pub fn framework(&self, config: &Config, out: &Path) -> Result<Framework> {
        let chosen = self.framework.or(self.pest.as_ref().map(|_| Framework::Pest));
        chosen.or(config.framework).map_or_else(|| asis_suite::read_framework(out), Ok)
    }

    /// Fails if nothing is installed that could run the tests.
    pub fn require_runner(&self, config: &Config) -> Result<()> {
        let wants_pest = self.framework(config, &config.out)? == Framework::Pest;
        if !wants_pest || config.pest(self.pest.as_deref())?.is_none() {
            config.phpunit(self.phpunit.as_deref())?;
        }
        Ok(())
    }

    /// Where Pest is wanted but not installed, PHPUnit runs the same observations.
    pub fn runner(
        &self,
        config: &Config,
        launcher: &Launcher,
        wanted: Framework,
    ) -> Result<TestRunner> {
        let php = php(launcher, Mode::Replay)?;
        if wanted == Framework::Pest {
            let as_phpunit = self.phpunit.as_deref().filter(|path| path.ends_with("pest"));
            if let Some(script) = config.pest(self.pest.as_deref().or(as_phpunit))? {
                return Ok(TestRunner { php, script, framework: wanted });
            }
            terminal::warn(
                "cannot find Pest, so the observations are verified under PHPUnit. \
                 Run `composer require --dev pestphp/pest`, or name its script with --pest",
            );
        }
        let script = config.phpunit(self.phpunit.as_deref())?;
        Ok(TestRunner { php, script, framework: Framework::PhpUnit })
    }
}

pub fn warn_of_edits(spared: &[PathBuf]) {
    for path in spared {
        terminal::warn(format!(
            "{} has been edited, so it was left as it is. Delete it to have it written again",
            terminal::path(path)
        ));
    }
}

pub fn say_written(files: usize, out: &Path) {
    let files = terminal::count(files as u64, "file");
    terminal::note(format!("Wrote {files} in {}.", terminal::path(out)));
}

pub fn say_how_to_run(config: &Config, runner: &TestRunner, framework: Framework, out: &Path) {
    terminal::note(format!("Next: {}", how_to_run(config, runner, framework, out)));
}

pub fn how_to_run(
    config: &Config,
    runner: &TestRunner,
    framework: Framework,
    out: &Path,
) -> String {
    let pest = config.root.join(config.composer.script("pest"));
    let script: &Path = if runner.framework == framework { &runner.script } else { &pest };
    // Pest overlooks `-c` where the current folder has no phpunit.xml.
    let flag = if framework == Framework::Pest { "--configuration" } else { "-c" };
    let [php, script, configuration] =
        [runner.php.binary.as_path(), script, &out.join(asis_suite::CONFIGURATION)]
            .map(terminal::shell_word);
    format!("{} exec -- {php} {script} {flag} {configuration}", config.asis())
}
