//! A PHP binary, and the extension for it.

pub mod extension;
mod headers;
pub mod install;
mod launch;
mod packages;
mod setup;
pub mod toolchain;

pub use launch::{Launcher, Mode, php_of_command};
pub use setup::Setup;

use anyhow::{Context, Result, bail};
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::process::Command;

const SUPPORTED: RangeInclusive<[u32; 2]> = [8, 2]..=[8, 5];

const CHOOSE: &str = "name another binary with --php or `php` in asis.toml";

/// A CLI or FPM binary that asis supports.
#[derive(Clone, Debug)]
pub struct Php {
    /// Absolute, with links kept.
    pub path: PathBuf,
    pub version: [u32; 3],
    pub is_fpm: bool,
    is_debug: bool,
    /// The number of its API, after which Debian names the folder of headers.
    api: String,
    /// All that it says of how it was built.
    build: String,
}

impl Php {
    /// Finds `program` as a shell would, and asks it what it is.
    pub fn identify(program: &Path) -> Result<Self> {
        let path = which::which(program).ok().with_context(|| {
            format!(
                "cannot find PHP as `{}`. Install PHP 8.2 to 8.5, or {CHOOSE}",
                program.display()
            )
        })?;
        let path = std::path::absolute(path)?;
        let (info, shown) = (output(&path, &["-n", "-i"])?, path.display());
        let field = |name: &str| {
            info.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(" => "))
        };
        let Some(version @ [major, minor, patch]) = field("PHP Version").and_then(parse_version)
        else {
            bail!("{shown} is not PHP's CLI or FPM, since `-n -i` gives no version; {CHOOSE}");
        };
        if !SUPPORTED.contains(&[major, minor]) {
            bail!("{shown} is PHP {major}.{minor}.{patch}, and asis supports 8.2 to 8.5; {CHOOSE}");
        }
        if field("Thread Safety") == Some("enabled") {
            bail!(
                "{shown} is a thread-safe (ZTS) PHP, and asis supports only NTS builds; {CHOOSE}"
            );
        }
        let build = ["PHP Extension Build", "Build Date", "Build System", "Configure Command"];
        Ok(Self {
            version,
            is_fpm: field("Server API").is_some_and(|name| name.starts_with("FPM")),
            is_debug: field("Debug Build") == Some("yes"),
            api: field("PHP API").unwrap_or_default().to_owned(),
            build: build.map(|name| field(name).unwrap_or_default()).join("\n"),
            path,
        })
    }

    /// Such as `8.3.6`.
    pub fn version_text(&self) -> String {
        self.version.map(|part| part.to_string()).join(".")
    }

    pub fn setup(&self) -> Result<Setup> {
        Ok(Setup { info: output(&self.path, &["-i"])?, version: self.version })
    }

    /// What its own ini files make of it: a line for each extension, and more that differs when a setting does.
    fn configuration(&self) -> Result<String> {
        let code = r#"$lines = [...get_loaded_extensions(), serialize(ini_get_all(null, false))];
            echo "\n", implode("\n", $lines);"#;
        output(&self.path, &if self.is_fpm { vec!["-m"] } else { vec!["-r", code] })
    }
}

/// Reads the start of `8.3.6`, `8.5.0RC1` or `8.2.7-1+deb12u1`.
fn parse_version(text: &str) -> Option<[u32; 3]> {
    let mut numbers = text.split(|character: char| !character.is_ascii_digit());
    let mut next = || numbers.next()?.parse().ok();
    Some([next()?, next()?, next()?])
}

/// What `program` prints to stdout.
fn output(program: &Path, arguments: &[&str]) -> Result<String> {
    let output = Command::new(program).args(arguments).output();
    let output = output.with_context(|| format!("cannot run {}", program.display()))?;
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}

/// The `8.3` of `php8.3` or `php-fpm8.3`, or `None` if this is no name of a PHP binary.
fn version_suffix(path: &Path) -> Option<&str> {
    let name = path.file_name()?.to_str()?.strip_prefix("php")?;
    let suffix = name.strip_prefix("-fpm").unwrap_or(name);
    suffix.bytes().all(|byte| byte.is_ascii_digit() || b".-".contains(&byte)).then_some(suffix)
}
