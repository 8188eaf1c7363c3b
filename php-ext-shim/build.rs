//! Compiles this crate as a static library and lists the files that the `asis` binary embeds.

use std::fmt::Write as _;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

fn variable(name: &str) -> String {
    env::var(name).unwrap_or_else(|_| panic!("cargo sets {name}"))
}

fn files_under(folder: &Path) -> Vec<PathBuf> {
    fs::read_dir(folder)
        .expect("the folder is part of the package")
        .map(|entry| entry.expect("the folder is readable").path())
        .flat_map(|path| if path.is_dir() { files_under(&path) } else { vec![path] })
        .collect()
}

/// Writes a Rust expression that holds each file under `folder` as `(relative path, text)`.
fn embed_folder(folder: &str, list: &Path) {
    let top = Path::new(&variable("CARGO_MANIFEST_DIR")).join(folder);
    let mut paths = files_under(&top);
    paths.retain(|path| path.extension().is_some_and(|extension| extension != "md"));
    paths.sort();
    let mut code = String::from("&[");
    for path in paths {
        let name = path.strip_prefix(&top).expect("it was found there");
        write!(code, "({name:?}, include_str!({path:?})),").expect("strings grow");
    }
    fs::write(list, code + "]").expect("OUT_DIR is writable");
    println!("cargo::rerun-if-changed={folder}");
}

fn main() {
    let out = PathBuf::from(variable("OUT_DIR"));
    embed_folder("c", &out.join("c_sources.rs"));
    embed_folder("builtins", &out.join("builtins.rs"));
    println!("cargo::rerun-if-changed=src");
    println!("cargo::rustc-check-cfg=cfg(inside_php)");

    let status = Command::new(variable("RUSTC"))
        .args(["src/lib.rs", "--crate-name=asis_core", "--crate-type=staticlib"])
        .args(["--edition=2024", "--cfg=inside_php", "--cap-lints=allow"])
        .args(["-Copt-level=3", "-Clto", "-Ccodegen-units=1", "-Crelocation-model=pic"])
        .env("ASIS_BUILTINS", out.join("builtins.rs"))
        .args(["--target", &variable("TARGET"), "-o"])
        .arg(out.join("libasis_core.a"))
        .status()
        .expect("rustc starts");
    assert!(status.success(), "the core did not compile as a static library");
}
