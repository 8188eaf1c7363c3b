//! The parts from which the `asis` binary links the extension for the PHP at hand.

/// This crate, compiled as a static library.
pub const CORE_ARCHIVE: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/libasis_core.a"));

/// The C sources and headers, as `(path within c/, text)`.
pub const C_SOURCES: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/c_sources.rs"));

/// Compiler flags that go before the sources.
pub const COMPILE_FLAGS: &[&str] = &[
    "-shared",
    "-fPIC",
    "-O2",
    "-g1",
    "-std=gnu11",
    "-D_GNU_SOURCE",
    "-fvisibility=hidden",
    "-fno-plt",
    "-fno-strict-aliasing",
    concat!("-DASIS_VERSION=\"", env!("CARGO_PKG_VERSION"), "\""),
];

/// Linker flags that go after the sources and the archive.
pub const LINK_FLAGS: &[&str] = &["-Wl,--gc-sections", "-Wl,--exclude-libs,ALL", "-pthread"];
