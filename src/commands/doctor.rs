//! `asis doctor`

use crate::config::key_file::KeyFile;
use crate::config::{self, Config, FILE_NAME, keys};
use crate::exit::Exit;
use crate::php::toolchain::{self, Toolchain};
use crate::php::{Launcher, Mode, Php};
use crate::recordings;
use crate::terminal::{self, count};
use anyhow::{Context, Result, bail, ensure};
use asis_shim::ring::Mapped;
use asis_tracer::keys::Keyring;
use asis_tracer::recording::{self, Reader};
use bytesize::ByteSize;
use serde::Serialize;
use serde_json::json;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

/// Check that all that asis needs is in place, and say how to fix what is not
#[derive(clap::Args)]
#[command(after_help = "Example:
  asis doctor --php php8.3

The exit status is 3 if a check fails.")]
pub struct Args {
    /// The PHP to check [default: php]
    #[arg(long, value_name = "BIN")]
    php: Option<PathBuf>,
    /// PHPUnit's script [default: vendor/bin/phpunit, or phpunit on PATH]
    #[arg(long, value_name = "FILE")]
    phpunit: Option<PathBuf>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct Check {
    name: &'static str,
    ok: bool,
    /// It passed, but the detail should be read.
    warning: bool,
    /// What was found, or the cause of the failure and its fix.
    detail: String,
}

impl Check {
    fn new(name: &'static str, result: Result<String>) -> Self {
        Self {
            name,
            ok: result.is_ok(),
            warning: false,
            detail: result.unwrap_or_else(|error| format!("{error:#}")),
        }
    }

    /// For a result that also tells whether it is a warning.
    fn wary(name: &'static str, result: Result<(String, bool)>) -> Self {
        let warning = result.as_ref().is_ok_and(|it| it.1);
        Self { warning, ..Self::new(name, result.map(|it| it.0)) }
    }
}

pub fn run(args: Args) -> Result<Exit> {
    let checks = examine(&args)?;
    let ok = checks.iter().all(|check| check.ok);
    if args.json {
        terminal::print_json(&json!({ "ok": ok, "checks": checks }))?;
    } else {
        for Check { name, ok, warning, detail } in checks {
            let verdict = match (ok, warning) {
                (false, _) => "FAIL",
                (true, true) => "warn",
                (true, false) => "ok",
            };
            terminal::print(format!("{verdict:4}  {name:10}  {detail}"))?;
        }
        terminal::note(match ok {
            true => "Next: asis record -- php your-script.php",
            false => "Fix what failed, then run asis doctor again.",
        });
    }
    Ok(if ok { Exit::Fine } else { Exit::Failure })
}

/// A check that depends on a failed one is left out.
fn examine(args: &Args) -> Result<Vec<Check>> {
    let (config, verdict) = match Config::load() {
        Ok(config) => {
            let verdict = settings(&config);
            (config, verdict)
        }
        Err(error) => (Config::defaults(&config::current_folder()?), Err(error)),
    };
    let mut checks = vec![Check::new("config", verdict)];
    let name = |compiler: Command| compiler.get_program().display().to_string();
    match Php::identify(config.php(args.php.as_deref())) {
        Ok(php) => {
            let found = format!("PHP {} at {}", php.version_text(), php.path.display());
            let Toolchain { compiler, headers } = Toolchain::find(&php);
            let (compiler, headers) =
                (compiler.map(name), headers.map(|it| it.display().to_string()));
            let can_build = headers.is_ok() && compiler.is_ok();
            checks.push(Check::new("php", Ok(found)));
            checks.push(Check::new("headers", headers));
            checks.push(Check::new("compiler", compiler));
            let loaded = can_build.then(|| loading(&php));
            let can_replay = matches!(loaded, Some(Ok(_))) && !php.is_fpm;
            checks.extend(loaded.map(|result| Check::new("extension", result)));
            checks.extend(can_replay.then(|| Check::wary("fence", kernel_fence(&php))));
            for remark in php.setup()?.remarks() {
                checks.push(Check {
                    warning: remark.is_warning,
                    ..Check::new(remark.name, Ok(remark.text))
                });
            }
            checks.push(Check::new("phpunit", phpunit(&config, args.phpunit.as_deref(), &php)));
        }
        Err(error) => {
            let compiler = toolchain::compiler().map(name);
            checks.extend([Check::new("php", Err(error)), Check::new("compiler", compiler)])
        }
    }
    checks.push(Check::new("rings", ring_room(&config)));
    checks.push(Check::wary("keys", key_state(&config)));
    if let Ok(keyring) = config.keyring() {
        checks.push(Check::wary("recordings", soundness(&config, &keyring)));
    }
    Ok(checks)
}

fn settings(config: &Config) -> Result<String> {
    config.filter(&[], &[])?;
    if let Some(missing) = config.bootstrap.as_ref().filter(|file| !file.is_file()) {
        bail!("{} is no file; correct `bootstrap` in {FILE_NAME}", terminal::path(missing));
    }
    Ok(match &config.file {
        Some(file) => terminal::path(file),
        None => format!("no {FILE_NAME}, so this folder is the root; `asis init` writes one"),
    })
}

fn loading(php: &Php) -> Result<String> {
    let launcher = Launcher::new(&php.path)?;
    let environment = launcher.environment(Mode::Replay)?;
    let output = Command::new(&php.path).arg("-i").envs(environment).output()?;
    ensure!(
        output.status.success() && output.stdout.split(|&byte| byte == b'\n').any(|l| l == b"asis"),
        "PHP does not load {}: {}. Build it afresh with `asis ext build`",
        launcher.extension.display(),
        complaint(&output),
    );
    Ok(match launcher.is_installed {
        true => "PHP's own ini files load it".into(),
        false => format!("{} loads", launcher.extension.display()),
    })
}

fn kernel_fence(php: &Php) -> Result<(String, bool)> {
    let launcher = Launcher::new(&php.path)?;
    let code = r"file_put_contents('php://stderr', $it = Asis\Engine\kernel_obstacle()); exit($it ? 9 : 0);";
    let mut command = Command::new(&php.path);
    let output = command.args(["-r", code]).envs(launcher.environment(Mode::Replay)?).output()?;
    Ok(match output.status.code() {
        Some(0) => ("the kernel backs it, with a seccomp filter".into(), false),
        Some(9) => {
            let text = format!(
                "the kernel does not back it, since it takes no seccomp filter here ({}). Replay \
                 relies on the table of built-ins alone",
                complaint(&output)
            );
            (text, true)
        }
        _ => bail!("PHP does not run behind it: {}", complaint(&output)),
    })
}

fn phpunit(config: &Config, flag: Option<&Path>, php: &Php) -> Result<String> {
    let script = config.phpunit(flag)?;
    let shown = terminal::path(&script);
    if php.is_fpm {
        return Ok(format!("{shown}; not run, since FPM runs no scripts from the command line"));
    }
    let output = Command::new(&php.path).arg(&script).arg("--version").output()?;
    let text = String::from_utf8_lossy(&output.stdout);
    let (version, numbers) = asis_lock::phpunit::version_in(&text).with_context(|| {
        format!(
            "{shown} does not run: {}. Install a PHPUnit that suits this PHP",
            complaint(&output)
        )
    })?;
    ensure!(numbers >= [9, 6], "{shown} is PHPUnit {version}; install 9.6 or later");
    Ok(format!("PHPUnit {version} at {shown}"))
}

fn ring_room(config: &Config) -> Result<String> {
    let folder = asis_tracer::session::ring_storage();
    let shown = folder.display();
    tempfile::tempfile_in(&folder).with_context(|| format!("make {shown} writable"))?;
    let space = nix::sys::statvfs::statvfs(&folder)?;
    let free = space.blocks_available() * space.fragment_size();
    let ring = (Mapped::<()>::HEADER_BYTES + config.record.ring_bytes) as u64;
    ensure!(
        free >= ring,
        "{shown} has {} free, and each PHP process may take {}. Enlarge it (Docker: --shm-size), \
         or lower ring_size under [record] in {FILE_NAME}",
        ByteSize(free),
        ByteSize(ring),
    );
    Ok(format!("{shown} has room for {} at once", count(free / ring, "process")))
}

fn key_state(config: &Config) -> Result<(String, bool)> {
    let (held, listed, place) = (config.keyring()?.public(), &config.listed_keys, keys::place());
    let list = match listed.len() as u64 {
        0 => "no public key is listed".into(),
        keys => format!("{FILE_NAME} lists {}", count(keys, "public key")),
    };
    Ok(match held.iter().find(|key| listed.is_empty() || listed.contains(key)) {
        Some(key) => (format!("{key}, whose private key is in {place}; {list}"), false),
        None if listed.is_empty() => (
            format!(
                "none yet; recording makes one in {}",
                terminal::path(&KeyFile::of_user()?.path)
            ),
            false,
        ),
        None => {
            let text = format!(
                "{list}, and {place} has no private key for that. This suits a server, which only \
                 records. To read recordings or run sealed tests here, see `asis key`"
            );
            (text, true)
        }
    })
}

/// Recordings for others' keys are no fault, since a server has only those.
fn soundness(config: &Config, keyring: &Keyring) -> Result<(String, bool)> {
    let paths = recordings::of_project(config)?;
    let _spinner = terminal::spinner("Reading recordings");
    let mut unread = 0;
    for path in &paths {
        let damage = Reader::open(path, keyring).and_then(|mut reader| {
            reader.try_for_each(|record| record.map(drop))?;
            Ok(reader.damage())
        });
        if let Err(recording::Error::NoKey { .. }) = damage {
            unread += 1;
        } else if let Some(damage) = recordings::describe(damage.context(terminal::path(path))?) {
            bail!("{}: {damage}", terminal::path(path));
        }
    }
    let sound = count(paths.len() as u64 - unread, "sound recording");
    Ok(match unread {
        _ if paths.is_empty() => ("none yet".into(), false),
        0 => (sound, false),
        _ => (format!("{sound}, and {unread} that no key here opens"), true),
    })
}

/// The first thing that a program said, or else how it ended.
fn complaint(output: &Output) -> String {
    let lines = [&output.stderr, &output.stdout].map(|said| said.split(|&byte| byte == b'\n'));
    let first = lines.into_iter().flatten().map(<[u8]>::trim_ascii).find(|line| !line.is_empty());
    first.map_or_else(|| output.status.to_string(), terminal::escape)
}
