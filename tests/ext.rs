//! `asis ext`, and the toolchain behind it.

mod common;

use common::{Printed, Project, Running};
use std::path::Path;

/// A project with a compiler, `./cc`, that is quick and counts its runs in `runs`.
fn with_fake_compiler() -> Project {
    let project = Project::new(&[]);
    project.script(
        "cc",
        &format!("echo >> '{}'; echo built > asis.so", project.path("runs").display()),
    );
    project
}

#[test]
fn the_printed_path_loads_into_php_and_needs_no_compiler_again() {
    let project = Project::new(&[]);
    let path = project.asis(&["ext", "path"]).assert().success().stderr("").out();
    let setting = format!("extension={}", path.trim_end());
    let loaded = project.command("php").args(["-n", "-d", &setting, "--ri", "asis"]).output();
    assert!(loaded.as_ref().unwrap().status.success(), "{loaded:?}");
    let again = project.asis(&["ext", "path", "--json"]).env("CC", "missing-cc").assert().success();
    assert_eq!(again.json()["path"], path.trim_end());
}

#[test]
fn concurrent_runs_share_one_build_and_build_makes_another() {
    let project = with_fake_compiler();
    let start = |action| {
        let mut command = project.command(env!("CARGO_BIN_EXE_asis"));
        Running::start(
            command.args(["ext", action]).env("CC", "./cc").env("ASIS_CACHE_DIR", "cache"),
        )
    };
    let paths = ["path"; 4].map(start).map(|run| run.finish().success().out());
    assert!(paths.iter().all(|path| *path == paths[0]));
    assert_eq!(project.read(paths[0].trim_end()), "built\n");
    assert_eq!(project.read("runs").lines().count(), 1);
    start("build").finish().success().stdout(paths[0].clone());
    assert_eq!(project.read("runs").lines().count(), 2);
}

#[test]
fn the_cache_follows_xdg_and_then_home() {
    let project = with_fake_compiler();
    for (variable, folder) in [("XDG_CACHE_HOME", "asis"), ("HOME", ".cache/asis")] {
        let mut asis = project.asis(&["ext", "path"]);
        asis.env("CC", "./cc").env_remove("ASIS_CACHE_DIR").env_remove("XDG_CACHE_HOME");
        let path = asis.env(variable, &project.root).assert().success().out();
        assert!(Path::new(&path).starts_with(project.path(folder)), "{path}");
    }
}

#[test]
fn a_missing_or_failing_compiler_is_named() {
    let project = Project::new(&[]);
    let build = |compiler| {
        let mut asis = project.asis(&["ext", "path"]);
        asis.env("CC", compiler).env("ASIS_CACHE_DIR", "cache").assert().code(3).stdout("")
    };
    build("missing-cc")
        .says("cannot find the C compiler `missing-cc`")
        .says("install gcc libc6-dev");
    project.script("cc", "echo half > asis.so; echo \"no $1\" >&2; exit 1");
    build("./cc --flag").says("could not build the extension").says("no --flag");
    build("missing-cc").says("cannot find the C compiler");
}

#[test]
fn only_the_headers_of_the_same_build_are_used() {
    let project = with_fake_compiler();
    project.fake_php("opt/sbin/php-fpm8.4", "8.4.99", "disabled");
    project
        .script("opt/bin/php-config8.4", &format!("echo '{}'", project.path("headers").display()));
    let build = |version: &str, config: &str| {
        project.write("headers/main/php_version.h", format!("#define PHP_VERSION_ID {version}\n"));
        project.write("headers/main/php_config.h", config);
        let mut asis = project.asis(&["ext", "path", "--php", "opt/sbin/php-fpm8.4"]);
        asis.env("CC", "./cc").env("ASIS_CACHE_DIR", "cache").assert()
    };
    build("80398", "")
        .code(3)
        .says("headers of PHP 8.4.99")
        .says("for PHP 8.3.98")
        .says("php8.4-dev");
    build("80499", "#define ZTS 1").code(3).says("for PHP 8.4.99 ZTS");
    build("80499", "/* #undef ZTS */").success().prints("php-8.4.99-");
}

#[test]
fn an_unsupported_php_is_refused_by_name() {
    let project = Project::new(&[]);
    for (version, thread_safety, cause) in [
        ("8.1.33", "disabled", "is PHP 8.1.33, and asis supports 8.2 to 8.5"),
        ("8.6.0RC1", "disabled", "is PHP 8.6.0, and"),
        ("8.3.1", "enabled", "thread-safe (ZTS)"),
        ("", "", "is not PHP's CLI or FPM"),
    ] {
        project.fake_php("other", version, thread_safety);
        project
            .asis(&["ext", "path", "--php", "./other"])
            .assert()
            .code(3)
            .says(cause)
            .says("--php");
    }
    project
        .asis(&["ext", "path", "--php", "php0"])
        .assert()
        .code(3)
        .says("cannot find PHP as `php0`");
}
