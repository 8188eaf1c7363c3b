//! The table of built-ins.

use super::{Bytes, Global};
use crate::builtins::{self, Rule, Table};

static TABLE: Global<Table> = Global::new();

/// The rules of a built-in, which last as long as the process and end with one that always
/// holds. Null if the table cannot be read.
#[unsafe(no_mangle)]
extern "C" fn asis_builtin_rules(name: Bytes, domain: &mut Bytes) -> *const Rule {
    TABLE.with(std::ptr::null(), |table| {
        let table = table.get_or_insert_with(|| Table::load().expect("a test loads the table"));
        let builtin = table.find(&String::from_utf8_lossy(name.get()));
        *domain = Bytes::of(builtin.domain.as_bytes());
        builtin.rules.as_ptr()
    })
}

/// The bit that a word of the table stands for, or 0.
#[unsafe(no_mangle)]
extern "C" fn asis_attribute_bit(word: Bytes) -> u32 {
    str::from_utf8(word.get()).ok().and_then(builtins::attribute).unwrap_or(0)
}

#[unsafe(no_mangle)]
extern "C" fn asis_names_path(parameter: Bytes) -> bool {
    builtins::names_path(parameter.get())
}

/// Whether `glob` matches `path` or a folder above it.
#[unsafe(no_mangle)]
extern "C" fn asis_glob_matches(glob: Bytes, path: Bytes) -> bool {
    str::from_utf8(glob.get()).is_ok_and(|glob| crate::filter::glob_matches(glob, path.get()))
}
