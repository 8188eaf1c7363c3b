//! The compiler and the headers with which the extension is built, and how to get those that are missing.

use super::packages::Needs;
use super::{Php, headers};
use anyhow::{Context, Result, anyhow};
use std::env;
use std::path::PathBuf;
use std::process::Command;

/// The error of either ends in the one command that installs all that is missing.
pub struct Toolchain {
    pub compiler: Result<Command>,
    pub headers: Result<PathBuf>,
}

impl Toolchain {
    pub fn find(php: &Php) -> Self {
        let (compiler, headers) = (compiler(), headers::find(php));
        let needs =
            Needs { compiler: compiler.is_err(), headers_of: headers.is_err().then_some(php) };
        let advised = |error| anyhow!("{error:#}. {}", needs.advice());
        Self { compiler: compiler.map_err(advised), headers: headers.map_err(advised) }
    }
}

/// `$CC`, which may hold flags too, or else `cc`.
pub fn compiler() -> Result<Command> {
    let setting = env::var("CC").unwrap_or_default();
    let mut words = setting.split_whitespace();
    let name = words.next().unwrap_or("cc");
    let program = which::which(name).ok().with_context(|| {
        format!(
            "cannot find the C compiler `{name}`, which links the extension once for each PHP. \
             CC can name another"
        )
    })?;
    let mut command = Command::new(std::path::absolute(program)?);
    command.args(words);
    Ok(command)
}
