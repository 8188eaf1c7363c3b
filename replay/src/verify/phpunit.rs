//! The last check before anything is written: the suite itself, under the user's PHPUnit.

use super::{Php, tail};
use anyhow::{Context, Result, bail};
use quick_xml::events::Event;
use std::collections::BTreeMap;
use std::fs;
use std::path::Path;
use std::process::Stdio;

/// The messages of the tests that did not pass, by `Class::method`.
pub fn failures(
    php: &Php,
    phpunit: &Path,
    suite: &Path,
    root: &Path,
) -> Result<BTreeMap<String, String>> {
    let report = suite.join("junit.xml");
    let mut command = php.command();
    command.arg(phpunit).arg("-c").arg(suite.join("phpunit.xml")).arg("--log-junit").arg(&report);
    command.args(["--order-by=random", "--random-order-seed=1", "--colors=never"]);
    let output =
        command.current_dir(root).stdin(Stdio::null()).output().context("cannot run PHP")?;
    if output.status.success() && report.exists() {
        return Ok(BTreeMap::new());
    }
    match fs::read(&report).ok().and_then(|xml| parse(&String::from_utf8_lossy(&xml))) {
        Some(failures) if !failures.is_empty() => Ok(failures),
        _ => bail!(
            "{} could not run the tests ({}). Check that it is PHPUnit 9.6 to 12, and works with this PHP:\n{}",
            phpunit.display(),
            output.status,
            tail(&[output.stdout, output.stderr].concat())
        ),
    }
}

fn parse(xml: &str) -> Option<BTreeMap<String, String>> {
    let mut reader = quick_xml::Reader::from_str(xml);
    let (mut failures, mut test) = (BTreeMap::new(), String::new());
    loop {
        match reader.read_event().ok()? {
            Event::Start(tag) if tag.name().as_ref() == b"testcase" => {
                let attribute = |name| {
                    Some(tag.try_get_attribute(name).ok()??.unescape_value().ok()?.into_owned())
                };
                test = format!("{}::{}", attribute("class")?, attribute("name")?);
            }
            Event::Start(tag)
                if matches!(tag.name().as_ref(), b"failure" | b"error" | b"warning") =>
            {
                let text = reader.read_text(tag.name()).ok()?;
                // The first line repeats the test's name.
                let text = quick_xml::escape::unescape(&text).ok()?;
                failures.insert(
                    test.clone(),
                    text.lines().skip(1).take(2).collect::<Vec<_>>().join(" "),
                );
            }
            Event::Eof => return Some(failures),
            _ => {}
        }
    }
}
