//! `c/core.h` is what cbindgen makes of the core. It is committed, so that a user's build needs no cbindgen.

use std::path::Path;
use std::{env, fs};

/// The modules that declare what C may use.
const SHARED: [&str; 4] = ["src/abi.rs", "src/builtins.rs", "src/wire.rs", "src/ffi/mod.rs"];

#[test]
fn the_header_is_up_to_date() {
    let package = Path::new(env!("CARGO_MANIFEST_DIR"));
    let config = cbindgen::Config::from_file(package.join("cbindgen.toml")).unwrap();
    let builder = cbindgen::Builder::new().with_config(config);
    let builder = SHARED.iter().fold(builder, |builder, file| builder.with_src(package.join(file)));
    let mut generated = Vec::new();
    builder.generate().unwrap().write(&mut generated);

    let header = package.join("c/core.h");
    if env::var_os("ASIS_WRITE_HEADER").is_some() {
        fs::write(&header, &generated).unwrap();
    }
    assert!(
        fs::read(header).unwrap() == generated,
        "c/core.h is stale. Run: ASIS_WRITE_HEADER=1 cargo test -p asis-shim --test core_header"
    );
}
