//! The last check before anything is written: the suite itself, under the user's PHPUnit or Pest.

use crate::reason::{Reason, Refusal};
use anyhow::{Context, Result, bail};
use asis_observation::Fixtures;
use asis_suite::fixtures::sealed::{KEY_VARIABLE, Vault};
use asis_suite::fixtures::store;
use asis_suite::{Boot, Framework, Style, Suite};
use asis_tracer::keys::PrivateKey;
use asis_tracer::parallel;
use asis_worker::{Php, Project, tail};
use quick_xml::events::Event;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

/// So many tests are run backwards too. For fewer, starting PHPUnit again costs more than it is likely to find.
pub(crate) const LEAST_TO_REVERSE: usize = 100;

pub struct TestRunner {
    /// With the extension in the mode `replay`.
    pub php: Php,
    pub script: PathBuf,
    /// Whose script it is.
    pub framework: Framework,
}

/// A test that did not pass.
pub struct FailedTest {
    pub class: String,
    pub name: String,
    pub text: String,
}

/// The version in what `phpunit --version` prints, and its first two numbers.
pub fn version_in(printed: &str) -> Option<(&str, [u32; 2])> {
    let version = printed.lines().find_map(|it| it.strip_prefix("PHPUnit ")?.split(' ').next())?;
    let mut numbers = version.split(['.', '-']).map(str::parse);
    Some((version, [numbers.next()?.ok()?, numbers.next()?.ok()?]))
}

impl TestRunner {
    /// Whether its configuration may have a `<source>`.
    pub fn knows_source(&self) -> Result<bool> {
        if self.framework == Framework::Pest {
            return Ok(true);
        }
        let mut command = self.php.command();
        command.arg(&self.script).arg("--version").stdin(Stdio::null());
        let printed = command.output().context("cannot run PHP")?.stdout;
        Ok(version_in(&String::from_utf8_lossy(&printed)).is_some_and(|it| it.1 >= [10, 1]))
    }

    /// Writes a suite apart and runs it. Returns the function and id of each test that fails.
    pub fn failures(
        &self,
        project: &Project,
        boot: &Boot,
        fixtures: &Fixtures,
    ) -> Result<Vec<(String, String, Refusal)>> {
        // Pest makes a namespace of the path, in which no part may start with a digit.
        let draft = tempfile::TempDir::with_prefix_in("suite", project.scratch()?)?;
        let folder = draft.path().canonicalize()?;
        let style = Style { framework: self.framework, ..Style::default() };
        let suite = Suite::new(fixtures, boot, &style, &folder, &project.root)?;
        asis_suite::ownership::write(&suite, &folder)?;
        let (top, key) = (folder.join(asis_suite::FIXTURES), PrivateKey::generate());
        store::write_all(
            &top,
            fixtures,
            |_| true,
            &Vault::new(&top, Box::new(key.clone())),
            0o600,
        )?;
        let trace = |FailedTest { class, name, text }| {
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
        // A test that holds only after some other comes before that one in one of the two orders.
        let reverses = fixtures.values().flatten().count() >= LEAST_TO_REVERSE;
        let orders = ["default"].into_iter().chain(reverses.then_some("reverse")).collect();
        let failed = parallel::map(orders, |order| self.run(&folder, project, &key, order))?;
        failed.into_iter().flatten().map(trace).collect()
    }

    /// Has a command of PHP's run the suite, and write a JUnit report.
    pub fn add_arguments(&self, command: &mut Command, suite: &Path, report: &Path) {
        command.arg(&self.script).arg("--configuration").arg(suite.join(asis_suite::CONFIGURATION));
        command.arg("--log-junit").arg(report).arg("--colors=never");
        if self.framework == Framework::Pest {
            command
                .arg("--cache-directory")
                .arg(suite.join("cache").join(report.file_name().unwrap_or_default()));
        }
    }

    fn run(
        &self,
        suite: &Path,
        project: &Project,
        key: &PrivateKey,
        order: &str,
    ) -> Result<Vec<FailedTest>> {
        let report = suite.join(format!("{order}.xml"));
        let mut command = self.php.command();
        self.add_arguments(&mut command, suite, &report);
        command.arg(format!("--order-by={order}")).env(KEY_VARIABLE, key.reveal());
        let _overlay = project.overlays.lend(&mut command)?;
        let output = command
            .current_dir(&project.root)
            .stdin(Stdio::null())
            .output()
            .context("cannot run PHP")?;
        match fs::read(&report).ok().and_then(|xml| parse(&String::from_utf8_lossy(&xml))) {
            Some(failures) if output.status.success() || !failures.is_empty() => Ok(failures),
            _ => bail!(
                "{} could not run the tests ({}). Check that it is {}, and works with this PHP:\n{}",
                self.script.display(),
                output.status,
                if self.framework == Framework::Pest { "Pest 3 or 4" } else { "PHPUnit 9.6 to 13" },
                tail(&[output.stdout, output.stderr].concat())
            ),
        }
    }
}

/// Gives `None` for a report that is broken or has no test.
pub fn parse(xml: &str) -> Option<Vec<FailedTest>> {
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
                failures.push(FailedTest { text: text.unwrap_or_default().into(), class, name });
            }
            Event::Eof => return test.map(|_| failures),
            _ => {}
        }
    }
}
