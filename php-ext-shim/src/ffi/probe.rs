//! What replayed code ran and read.

use super::{Bytes, Global};
use crate::probe::coverage::Coverage;
use crate::probe::names::Names;
use crate::probe::survey::Survey;

static COVERAGE: Global<Coverage> = Global::new();
static NAMES: Global<Names> = Global::new();
static SURVEY: Global<Survey> = Global::new();
static REPORT: Global<Vec<u8>> = Global::new();

#[unsafe(no_mangle)]
extern "C" fn asis_cover(file_key: u64, file: Bytes, line: u32, branch: u32) {
    COVERAGE.with((), |coverage| {
        coverage.get_or_insert_default().hit(file_key, file.get(), line, branch)
    });
}

/// Empties the coverage. The report stays valid until the next one.
#[unsafe(no_mangle)]
extern "C" fn asis_take_coverage() -> Bytes {
    report(COVERAGE.with(Vec::new(), |coverage| coverage.take().unwrap_or_default().report()))
}

/// Notes that the running code used an array's key, or the name of a property or a state variable.
#[unsafe(no_mangle)]
extern "C" fn asis_touch(name: Bytes) {
    NAMES.with((), |names| names.get_or_insert_default().touch(name.get()));
}

/// Forgets the names. The report stays valid until the next one.
#[unsafe(no_mangle)]
extern "C" fn asis_take_names() -> Bytes {
    report(NAMES.with(Vec::new(), |names| names.take().unwrap_or_default().report()))
}

/// Starts to survey the calls of a request. `wanted` is empty, or names the calls to plan for.
#[unsafe(no_mangle)]
extern "C" fn asis_start_survey(wanted: Bytes) {
    SURVEY.with((), |survey| *survey = Some(Survey::new(wanted.get())));
}

/// Returns whether a call is open whose names are wanted.
#[unsafe(no_mangle)]
extern "C" fn asis_survey_enter(function: Bytes, frame: u64, shape: u64, now: u64) -> bool {
    with_survey(|survey, names| survey.enter(function.get(), frame, shape, now, names))
}

/// Whether the names of the call in this frame are wanted.
#[unsafe(no_mangle)]
extern "C" fn asis_survey_wants(frame: u64) -> bool {
    with_survey(|survey, _| survey.wants(frame))
}

#[unsafe(no_mangle)]
extern "C" fn asis_survey_branch(frame: u64, edge: u32) {
    with_survey(|survey, _| survey.branch(frame, edge));
}

/// Returns the same as [`asis_survey_enter`].
#[unsafe(no_mangle)]
extern "C" fn asis_survey_leave(frame: u64, now: u64) -> bool {
    with_survey(|survey, names| survey.leave(frame, now, names))
}

#[unsafe(no_mangle)]
extern "C" fn asis_take_survey() -> Bytes {
    report(SURVEY.with(Vec::new(), |survey| survey.take().map(Survey::report).unwrap_or_default()))
}

fn with_survey<T: Default>(work: impl FnOnce(&mut Survey, &mut Names) -> T) -> T {
    let done = SURVEY.with(None, |survey| {
        NAMES.with(None, |names| Some(work(survey.as_mut()?, names.get_or_insert_default())))
    });
    done.unwrap_or_default()
}

fn report(text: Vec<u8>) -> Bytes {
    REPORT.with(Bytes::NONE, |report| Bytes::of(report.insert(text)))
}
