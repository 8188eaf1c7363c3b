//! State variables, outside calls and whole requests.

use super::Bytes;
use super::recorder::with_recorder;
use crate::abi::{Mention, THE_REQUEST};
use crate::record::capture::Capture;
use crate::record::carving::CarvePlan;
use crate::wire::ExchangeKind;
use std::ptr::null_mut;

#[repr(C)]
pub struct Variable {
    pub name: Bytes,
    pub kind: u8,
}

const _: () = assert!(size_of::<Variable>() == 24);

#[unsafe(no_mangle)]
extern "C" fn asis_note_mention(index: u32, variable: &Variable, has_value: bool) -> Mention {
    with_recorder(Mention::Known, |recorder| {
        recorder.mention(
            (index != THE_REQUEST).then_some(index as usize),
            variable.kind,
            variable.name.get(),
            has_value,
        )
    })
}

#[unsafe(no_mangle)]
extern "C" fn asis_capture_depth() -> u32 {
    with_recorder(0, |recorder| recorder.depth() as u32)
}

#[unsafe(no_mangle)]
extern "C" fn asis_wants_exchange(floor: u32) -> bool {
    with_recorder(false, |recorder| recorder.wants_exchange(floor as usize))
}

#[unsafe(no_mangle)]
extern "C" fn asis_start_exchange(kind: u8, floor: u32) -> Option<Box<Capture>> {
    let kind = ExchangeKind::from_code(kind)?;
    with_recorder(None, |recorder| Some(recorder.start_exchange(kind, floor as usize)))
}

#[unsafe(no_mangle)]
extern "C" fn asis_end_exchange(call: Box<Capture>, kind: u8, name: Bytes, floor: u32) {
    let Some(kind) = ExchangeKind::from_code(kind) else { return };
    with_recorder((), |recorder| recorder.end_exchange(call, kind, name.get(), floor as usize));
}

#[unsafe(no_mangle)]
extern "C" fn asis_is_in_project(file: Bytes) -> bool {
    with_recorder(false, |recorder| recorder.is_in_project(file.get()))
}

#[unsafe(no_mangle)]
extern "C" fn asis_start_script(function: u32, is_web: bool) {
    with_recorder((), |recorder| recorder.start_script(function as usize, is_web));
}

#[unsafe(no_mangle)]
extern "C" fn asis_request_capture() -> *mut Capture {
    with_recorder(null_mut(), |recorder| recorder.requests.capture().map_or(null_mut(), |it| it))
}

#[unsafe(no_mangle)]
extern "C" fn asis_finish_script(ending: u64) {
    with_recorder((), |recorder| recorder.finish_script(ending));
}

/// From here on, only the calls of the plan are copied. [`CarvePlan`] has the two forms of it.
#[unsafe(no_mangle)]
extern "C" fn asis_set_plan(plan: Bytes, is_whole: bool, outer: u32) {
    let read = if is_whole { CarvePlan::of_whole_calls } else { CarvePlan::decode };
    with_recorder((), |recorder| recorder.plan = Some(read(plan.get()).within(outer)));
}
