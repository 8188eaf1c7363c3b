//! Gets the extension loaded into a command, and into every PHP that the command starts.

use super::{Php, extension, version_suffix};
use anyhow::{Context, Result, ensure};
use asis_tracer::scratch::Scratch;
use std::ffi::{OsStr, OsString};
use std::fs;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};
use std::process::Command;

const SCAN_VARIABLE: &str = "PHP_INI_SCAN_DIR";

/// Opcache's usual passes without inlining, which hides calls from any observer.
const NO_INLINING: &str = "opcache.optimization_level=0x7FFE3FFF";

#[derive(Clone, Copy, Debug)]
pub enum Mode<'a> {
    /// Into the session that has this folder.
    Record(&'a Path),
    Replay,
    Probe,
}

/// One PHP with its extension built. The environments that it gives are valid until it is dropped.
pub struct Launcher {
    pub php: Php,
    pub extension: PathBuf,
    /// PHP's own ini files load the extension, and loading it twice would print a warning.
    pub is_installed: bool,
    /// Differs when the PHP's build, extensions or settings do.
    pub identity: String,
    /// The project's, which replay must know before PHP compiles any of its files.
    root: Option<PathBuf>,
    scratch: Scratch,
}

impl Launcher {
    pub fn of_project(mut self, root: &Path) -> Self {
        self.root = Some(root.into());
        self
    }

    pub fn new(program: &Path) -> Result<Self> {
        let php = Php::identify(program)?;
        // Private, since an ini file names the session's folder.
        let scratch = Scratch::create(&std::env::temp_dir(), "asis-ini-");
        let (extension, configuration) = (extension::ensure(&php)?, php.configuration()?);
        Ok(Self {
            is_installed: configuration.lines().any(|line| line == "asis"),
            identity: format!("{php:?} {configuration} {extension:?}"),
            extension,
            scratch: scratch.context("cannot make a temporary folder; check TMPDIR")?,
            root: None,
            php,
        })
    }

    /// The variables under which [`Launcher::php`] runs with the extension in `mode`.
    pub fn environment(&self, mode: Mode) -> Result<Vec<(OsString, OsString)>> {
        let folder = tempfile::tempdir_in(self.scratch.path())?.keep();
        ensure!(
            !folder.as_os_str().as_bytes().contains(&b':'),
            "PHP cannot scan {}, because of the colon; set TMPDIR to another folder",
            folder.display()
        );
        let lines = self.settings(mode, !self.is_installed).join(OsStr::new("\n"));
        fs::write(folder.join("asis.ini"), [lines.as_bytes(), b"\n"].concat())
            .with_context(|| format!("cannot write to {}", folder.display()))?;
        // An empty entry stands for PHP's own folder, but an empty variable for none at all.
        let mut folders = match std::env::var_os(SCAN_VARIABLE) {
            Some(none) if none.is_empty() => none,
            earlier => [earlier.unwrap_or_default(), OsString::new()].join(OsStr::new(":")),
        };
        folders.push(folder);
        // Sealed tests ask this binary for their observations.
        let binary = matches!(mode, Mode::Replay).then(std::env::current_exe).transpose()?;
        let binary = binary.map(|path| ("ASIS_BINARY".into(), path.into()));
        Ok([(SCAN_VARIABLE.into(), folders)].into_iter().chain(binary).collect())
    }

    /// The user's command line, ready to run in `mode`.
    pub fn command(&self, mode: Mode, line: &[OsString]) -> Result<Command> {
        let (program, arguments) = line.split_first().context("the command is empty")?;
        let mut command = Command::new(program);
        if php_of_command(line).is_some() && skips_ini_files(arguments, self.php.is_fpm) {
            for setting in self.settings(mode, true) {
                command.arg("-d").arg(setting);
            }
        }
        command.args(arguments).envs(self.environment(mode)?);
        Ok(command)
    }

    fn settings(&self, mode: Mode, load: bool) -> Vec<OsString> {
        let mut settings = Vec::from_iter(load.then(|| path_setting("extension", &self.extension)));
        match mode {
            Mode::Record(session) => settings.extend([
                "asis.mode=record".into(),
                path_setting("asis.session", session),
                NO_INLINING.into(),
            ]),
            Mode::Replay => {
                settings.push("asis.mode=replay".into());
                if let Some(root) = &self.root {
                    let vendor = root.join(asis_source::composer::Folders::of(root).vendor);
                    settings.push(path_setting("asis.root", root));
                    settings.push(path_setting("asis.vendor", &vendor));
                }
            }
            Mode::Probe => settings.push("asis.mode=probe".into()),
        }
        settings
    }
}

/// The program of a command line, if it is a PHP binary or a link to one.
pub fn php_of_command(line: &[OsString]) -> Option<&Path> {
    let program = Path::new(line.first()?);
    let real = which::which(program).ok()?.canonicalize().ok()?;
    version_suffix(program).or(version_suffix(&real)).map(|_| program)
}

fn path_setting(name: &str, path: &Path) -> OsString {
    let mut line = format!("{name}=\"").into_bytes();
    for &byte in path.as_os_str().as_bytes() {
        line.extend(b"\"\\$".contains(&byte).then_some(b'\\'));
        line.push(byte);
    }
    line.push(b'"');
    OsString::from_vec(line)
}

/// Whether `-n` is among PHP's own options, which end at the script's name.
fn skips_ini_files(arguments: &[OsString], is_fpm: bool) -> bool {
    const LONG_WITH_VALUE: &str = "define php-ini file run server docroot zend-extension \
        process-begin process-code process-file process-end fpm-config prefix pid";
    let short_with_value: &[u8] = if is_fpm { b"cdgpy" } else { b"BEFRScdfrtz" };
    let mut arguments = arguments.iter().map(|argument| argument.as_bytes());
    while let Some(argument) = arguments.next() {
        let value_follows = match argument {
            b"--no-php-ini" => return true,
            b"--" => return false,
            [b'-', b'-', name @ ..] => {
                LONG_WITH_VALUE.split(' ').any(|long| long.as_bytes() == name)
            }
            [b'-', letters @ ..] => {
                let flags = letters.split(|letter| short_with_value.contains(letter)).next();
                let flags = flags.unwrap_or_default();
                if flags.contains(&b'n') {
                    return true;
                }
                flags.len() + 1 == letters.len()
            }
            _ => return false,
        };
        if value_follows {
            arguments.next();
        }
    }
    false
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_phps_own_n_option_counts() {
        for (line, is_fpm, expected) in [
            ("-n run.php", false, true),
            ("-d a=1 -qn run.php", false, true),
            ("--define a=1 --no-php-ini run.php", false, true),
            ("-nr code", false, true),
            ("-dname=1 run.php", false, false),
            ("run.php -n", false, false),
            ("-r code -- -n", false, false),
            ("-F -n", false, false),
            ("-F -n", true, true),
            ("-y pool.conf -n", true, true),
        ] {
            let arguments: Vec<OsString> = line.split(' ').map(Into::into).collect();
            assert_eq!(skips_ini_files(&arguments, is_fpm), expected, "{line}");
        }
    }
}
