//! Links `asis.so` for one PHP from the parts that this binary carries, and caches it.

use super::Php;
use super::packages::Needs;
use super::toolchain::Toolchain;
use crate::terminal;
use anyhow::{Context, Result, bail};
use asis_shim::embedded::{C_SOURCES, COMPILE_FLAGS, CORE_ARCHIVE, LINK_FLAGS};
use std::fs::{self, File};
use std::hash::Hash;
use std::path::{Path, PathBuf};
use std::{env, io};
use xxhash_rust::xxh3::Xxh3Default;

const FILE_NAME: &str = "asis.so";
const ARCHIVE_NAME: &str = "libasis_core.a";

/// The extension for `php`, built now unless it is in the cache.
pub fn ensure(php: &Php) -> Result<PathBuf> {
    let path = cached_path(php)?;
    if !path.is_file() {
        build(php, &path, false)?;
    }
    Ok(path)
}

/// The extension for `php`, built now in any case.
pub fn rebuild(php: &Php) -> Result<PathBuf> {
    let path = cached_path(php)?;
    build(php, &path, true)?;
    Ok(path)
}

fn cached_path(php: &Php) -> Result<PathBuf> {
    let variable = |name| env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
    let cache = variable("ASIS_CACHE_DIR")
        .or_else(|| Some(variable("XDG_CACHE_HOME")?.join("asis")))
        .or_else(|| Some(env::home_dir()?.join(".cache/asis")))
        .context("there is no home folder to keep the extension in; set ASIS_CACHE_DIR")?;
    let mut key = Xxh3Default::new();
    (php.version, &php.build, C_SOURCES, CORE_ARCHIVE, COMPILE_FLAGS, LINK_FLAGS).hash(&mut key);
    let folder = format!("php-{}-{:016x}", php.version_text(), key.digest());
    Ok(std::path::absolute(cache)?.join(folder).join(FILE_NAME))
}

fn build(php: &Php, path: &Path, replace: bool) -> Result<()> {
    let Toolchain { compiler, headers } = Toolchain::find(php);
    let (headers, mut compiler) = (headers?, compiler?);
    let folder = path.parent().expect("the path is within the cache");
    let unwritable =
        || format!("cannot write to {}; set ASIS_CACHE_DIR to a writable folder", folder.display());
    let _spinner = terminal::spinner("Building the extension");
    let _lock = lock(folder).with_context(unwritable)?;
    if path.is_file() && !replace {
        return Ok(());
    }
    let scratch = unpack(folder).with_context(unwritable)?;
    compiler.current_dir(&scratch).args(COMPILE_FLAGS);
    for part in ["", "main", "TSRM", "Zend", "ext", "ext/date/lib"] {
        compiler.arg("-I").arg(headers.join(part));
    }
    compiler.args(C_SOURCES.iter().map(|(name, _)| name).filter(|name| name.ends_with(".c")));
    let output = compiler.arg(ARCHIVE_NAME).args(LINK_FLAGS).args(["-o", FILE_NAME]).output();
    let name = compiler.get_program().display();
    let output = output.with_context(|| format!("cannot run {name}"))?;
    if !output.status.success() {
        bail!(
            "{name} could not build the extension for PHP {} ({}):\n{}\n\
             CC can name another compiler, or the C library's headers may be missing. {}",
            php.version_text(),
            output.status,
            String::from_utf8_lossy(&output.stderr).trim_end(),
            Needs { compiler: true, headers_of: None }.advice(),
        );
    }
    // A rename, so that no PHP ever sees half a library, or one that changes under it.
    fs::rename(scratch.path().join(FILE_NAME), path).with_context(unwritable)
}

/// Makes concurrent runs wait for one build.
fn lock(folder: &Path) -> io::Result<File> {
    fs::create_dir_all(folder)?;
    let lock = File::create(folder.join("lock"))?;
    lock.lock()?;
    Ok(lock)
}

fn unpack(folder: &Path) -> io::Result<tempfile::TempDir> {
    let scratch = tempfile::tempdir_in(folder)?;
    fs::write(scratch.path().join(ARCHIVE_NAME), CORE_ARCHIVE)?;
    for (name, text) in C_SOURCES {
        let path = scratch.path().join(name);
        fs::create_dir_all(path.parent().expect("the path is within the folder"))?;
        fs::write(path, text)?;
    }
    Ok(scratch)
}
