//! Finds the C headers of one PHP, among those of all that are installed.

use super::{Php, output, version_suffix};
use anyhow::{Result, bail};
use std::path::{Path, PathBuf};

/// The folder that holds `main/php.h`.
pub fn find(php: &Php) -> Result<PathBuf> {
    let [major, minor, _] = php.version;
    let real = php.path.canonicalize()?;
    let beside = [&real, &php.path].map(|binary| binary.parent().unwrap_or(binary));
    let folders = beside.into_iter().flat_map(|folder| [folder.to_owned(), folder.join("../bin")]);
    let suffixes = [version_suffix(&real).unwrap_or_default(), &format!("{major}.{minor}"), ""];
    let names = suffixes.map(|suffix| format!("php-config{suffix}"));
    let scripts = folders.flat_map(|folder| names.iter().map(move |name| folder.join(name)));
    let scripts = scripts.chain(names.iter().flat_map(which::which));
    let reported = scripts.flat_map(|script| output(&script, &["--include-dir"]));
    let usual = [beside[0].join("../include/php"), Path::new("/usr/include/php").join(&php.api)];

    let mut others = Vec::new();
    for folder in reported.map(|line| PathBuf::from(line.trim())).chain(usual) {
        match Build::of_headers(&folder) {
            Some(build) if build == Build::of(php) => return Ok(folder),
            Some(build) => others.push(format!(" Those in {} are for {build}.", folder.display())),
            None => {}
        }
    }
    others.sort();
    others.dedup();
    bail!(
        "cannot find the C headers of {} ({}), which the extension is built against.{} \
         They must be of the same version, with its php-config beside that PHP or on PATH",
        Build::of(php),
        php.path.display(),
        others.concat(),
    )
}

/// What a binary and its headers must agree on.
#[derive(PartialEq)]
struct Build {
    version: [u32; 3],
    is_thread_safe: bool,
    is_debug: bool,
}

impl Build {
    fn of(php: &Php) -> Self {
        Self { version: php.version, is_thread_safe: false, is_debug: php.is_debug }
    }

    fn of_headers(folder: &Path) -> Option<Self> {
        let read = |name| std::fs::read_to_string(folder.join(name)).ok();
        let text = read("main/php_version.h")? + &read("main/php_config.h")?;
        let defined = |name: &str| -> Option<u32> {
            let prefix = format!("#define {name} ");
            text.lines().find_map(|line| line.strip_prefix(&prefix)?.trim().parse().ok())
        };
        let id = defined("PHP_VERSION_ID")?;
        Some(Self {
            version: [id / 10_000, id / 100 % 100, id % 100],
            is_thread_safe: defined("ZTS") == Some(1),
            is_debug: defined("ZEND_DEBUG") == Some(1),
        })
    }
}

impl std::fmt::Display for Build {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        let [major, minor, patch] = self.version;
        let threads = if self.is_thread_safe { " ZTS" } else { "" };
        let debug = if self.is_debug { " debug" } else { "" };
        write!(out, "PHP {major}.{minor}.{patch}{threads}{debug}")
    }
}
