//! The last check before anything is written: the suite itself, under the user's PHPUnit or Pest.

use super::boot::Plan;
use super::{Lab, Php, tail};
use crate::fixture::sealed::{KEY_VARIABLE, Vault};
use crate::fixture::{Entry, store};
use crate::reason::{Reason, Refusal};
use crate::suite::{self, Framework, Style, Suite};
use anyhow::{Context, Result, bail};
use asis_tracer::keys::PrivateKey;
use quick_xml::events::Event;
use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

pub struct Runner {
    /// With the extension in the mode `replay`.
    pub php: Php,
    pub script: PathBuf,
    /// Whose script it is.
    pub framework: Framework,
}

/// A test that did not pass.
pub(crate) struct Failure {
    pub class: String,
    pub name: String,
    pub text: String,
}

impl Runner {
    /// Writes a suite apart and runs it. Returns the function and id of each test that fails.
    pub fn failures(
        &self,
        lab: &Lab,
        plan: &Plan,
        fixtures: &BTreeMap<String, Vec<Entry>>,
    ) -> Result<Vec<(String, String, Refusal)>> {
        // Pest makes a namespace of the path, in which no part may start with a digit.
        let stage = tempfile::TempDir::with_prefix_in("suite", lab.scratch(""))?;
        let folder = stage.path().canonicalize()?;
        let style = Style { framework: self.framework, ..Style::default() };
        let suite = Suite::new(fixtures, plan, &style, &folder, lab.root)?;
        suite::ownership::write(&suite, &folder)?;
        let (top, key) = (folder.join(suite::FIXTURES), PrivateKey::generate());
        store::write_all(
            &top,
            fixtures,
            |_| true,
            &Vault::new(&top, Box::new(key.clone())),
            0o600,
        )?;
        let trace = |Failure { class, name, text }| {
            let message = Vec::from_iter(text.lines().take(2)).join(" ");
            let (function, id) = suite
                .observation_of(&class, &name)
                .with_context(|| format!("{} failed in {name}: {message}", self.framework))?;
            Ok((
                function.clone(),
                id.clone(),
                Refusal { reason: Reason::Unstable, detail: message },
            ))
        };
        self.run(&folder, lab.root, &key)?.into_iter().map(trace).collect()
    }

    /// Has a command of PHP's run the suite, and write a JUnit report.
    pub(crate) fn add_arguments(&self, command: &mut Command, suite: &Path, report: &Path) {
        command.arg(&self.script).arg("--configuration").arg(suite.join(suite::CONFIGURATION));
        command.arg("--log-junit").arg(report).arg("--colors=never");
        if self.framework == Framework::Pest {
            command.arg("--cache-directory").arg(suite.join("cache"));
        }
    }

    fn run(&self, suite: &Path, root: &Path, key: &PrivateKey) -> Result<Vec<Failure>> {
        let report = suite.join("junit.xml");
        let mut command = self.php.command();
        self.add_arguments(&mut command, suite, &report);
        command
            .args(["--order-by=random", "--random-order-seed=1"])
            .env(KEY_VARIABLE, key.reveal());
        let output =
            command.current_dir(root).stdin(Stdio::null()).output().context("cannot run PHP")?;
        match fs::read(&report).ok().and_then(|xml| parse(&String::from_utf8_lossy(&xml))) {
            Some(failures) if output.status.success() || !failures.is_empty() => Ok(failures),
            _ => bail!(
                "{} could not run the tests ({}). Check that it is {}, and works with this PHP:\n{}",
                self.script.display(),
                output.status,
                if self.framework == Framework::Pest { "Pest 3" } else { "PHPUnit 9.6 to 12" },
                tail(&[output.stdout, output.stderr].concat())
            ),
        }
    }
}

/// Gives `None` for a report that is broken or has no test.
pub(crate) fn parse(xml: &str) -> Option<Vec<Failure>> {
    let mut reader = quick_xml::Reader::from_str(xml);
    let (mut failures, mut test) = (Vec::new(), None);
    loop {
        match reader.read_event().ok()? {
            Event::Start(tag) | Event::Empty(tag) if tag.name().as_ref() == b"testcase" => {
                let attribute = |name| {
                    Some(tag.try_get_attribute(name).ok()??.unescape_value().ok()?.into_owned())
                };
                test = Some((attribute("class")?, attribute("name")?));
            }
            Event::Start(tag)
                if matches!(tag.name().as_ref(), b"failure" | b"error" | b"warning") =>
            {
                let text = reader.read_text(tag.name()).ok()?;
                let text = quick_xml::escape::unescape(&text).ok()?;
                let (class, name) = test.clone()?;
                // The text repeats the test's name: Pest's at its start, PHPUnit's on its first line.
                let text = text.strip_prefix(&name).or(text.split_once('\n').map(|it| it.1));
                failures.push(Failure { text: text.unwrap_or_default().into(), class, name });
            }
            Event::Eof => return test.map(|_| failures),
            _ => {}
        }
    }
}
