//! The table of built-ins and the coverage of a replayed call.

use super::{Bytes, Global};
use crate::offline::builtins::{Rule, Table};
use crate::offline::coverage::Coverage;

static TABLE: Global<Table> = Global::new();
static COVERAGE: Global<Coverage> = Global::new();
static REPORT: Global<Vec<u8>> = Global::new();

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

#[unsafe(no_mangle)]
extern "C" fn asis_cover(file_key: u64, file: Bytes, line: u32, branch: u32) {
    COVERAGE.with((), |coverage| {
        coverage.get_or_insert_default().hit(file_key, file.get(), line, branch)
    });
}

/// Empties the coverage. The report stays valid until the next one.
#[unsafe(no_mangle)]
extern "C" fn asis_take_coverage() -> Bytes {
    let text = COVERAGE.with(Vec::new(), |coverage| coverage.take().unwrap_or_default().report());
    REPORT.with(Bytes::NONE, |report| Bytes::of(report.insert(text)))
}
