//! The life of the process's one recorder, and the events that it follows.

use super::{Bytes, FAULTED, Global, attach};
use crate::abi::{Entry, Exit, Invocation, NO_FUNCTION, Status, Stretch, Traits};
use crate::record::capture::Capture;
use crate::record::functions::Declaration;
use crate::record::link::Link;
use crate::record::recorder::Recorder;
use crate::ring::ProcessCounter;
use std::ptr::null_mut;
use std::sync::atomic::Ordering;

static RECORDER: Global<Recorder> = Global::new();

pub(super) fn with_recorder<T>(fallback: T, work: impl FnOnce(&mut Recorder) -> T) -> T {
    let result = RECORDER.with(None, |recorder| recorder.as_mut().map(work));
    result.unwrap_or(fallback)
}

#[repr(C)]
struct Parameter {
    name: Bytes,
    flags: u32,
}

#[repr(C)]
struct Function {
    name: Bytes,
    file: Bytes,
    parameters: *const Parameter,
    parameter_count: u32,
    first_line: u32,
    last_line: u32,
    flags: u32,
}

const _: () = assert!(size_of::<Parameter>() == 24 && size_of::<Function>() == 56);

/// A process may have inherited its parent's recorder.
fn is_own(recorder: &Recorder) -> bool {
    recorder.ring.memory.pid() == std::process::id()
}

/// Whether an earlier request's recorder serves this one too.
fn resume(recorder: &Recorder) -> bool {
    is_own(recorder) && {
        recorder.ring.memory.set_busy(true);
        recorder.tracer_is_there()
    }
}

/// Whether this request is recorded: into `session`, or if that is empty, by invitation.
/// Function indexes hold until the next call of this function.
#[unsafe(no_mangle)]
extern "C" fn asis_start_request(session: Bytes) -> bool {
    RECORDER.with(false, |recorder| {
        recorder.take_if(|recorder| !resume(recorder));
        if recorder.is_none() && !FAULTED.load(Ordering::Relaxed) {
            let link = match session.get() {
                [] => attach::take_invitation().as_ref().and_then(Link::accept),
                folder => Link::open(folder),
            };
            *recorder = link.and_then(Recorder::new);
        }
        recorder.as_mut().is_some_and(Recorder::admits_request)
    })
}

/// Whether C must forget what it remembers from earlier requests.
#[unsafe(no_mangle)]
extern "C" fn asis_starts_afresh() -> bool {
    with_recorder(true, |recorder| std::mem::take(&mut recorder.is_fresh))
}

/// C counts calls there, until the recorder is next started or stopped.
#[unsafe(no_mangle)]
extern "C" fn asis_function_counters() -> *mut u32 {
    with_recorder(null_mut(), |recorder| recorder.ring.memory.function_counters())
}

#[unsafe(no_mangle)]
extern "C" fn asis_end_request(calls: u32) {
    RECORDER.with(None, |recorder| {
        recorder.take_if(|recorder| {
            recorder.end_request(calls);
            recorder.ring.memory.set_busy(false);
            recorder.ring.memory.is_closed()
        })
    });
}

/// Frees the recorder and its ring.
#[unsafe(no_mangle)]
extern "C" fn asis_stop_recording() {
    RECORDER.with((), |recorder| {
        if let Some(recorder) = recorder.take().filter(is_own) {
            if FAULTED.load(Ordering::Relaxed) {
                recorder.count(ProcessCounter::Faults);
            }
            recorder.ring.memory.set_busy(false);
        }
    });
}

/// Whether the forked child goes on recording. Function indexes stay as they were.
#[unsafe(no_mangle)]
extern "C" fn asis_record_in_child() -> bool {
    RECORDER.with(false, |recorder| {
        *recorder = recorder.take().and_then(Recorder::forked);
        recorder.is_some()
    })
}

#[unsafe(no_mangle)]
extern "C" fn asis_is_traced(file_key: u64, file: Bytes) -> bool {
    with_recorder(false, |recorder| recorder.is_traced(file_key, file.get()))
}

#[unsafe(no_mangle)]
extern "C" fn asis_find_function(key: u64) -> u32 {
    with_recorder(None, |recorder| recorder.functions.find(key)).map_or(NO_FUNCTION, |it| it as u32)
}

fn declaration(function: &Function) -> Declaration<'_> {
    // SAFETY: C passes an array, never null, of `parameter_count` entries that outlives the call.
    let parameters = unsafe {
        std::slice::from_raw_parts(function.parameters, function.parameter_count as usize)
    };
    Declaration {
        name: function.name.get(),
        file: function.file.get(),
        first_line: function.first_line,
        last_line: function.last_line,
        flags: function.flags,
        parameters: parameters.iter().map(|it| (it.name.get(), it.flags)).collect(),
    }
}

#[unsafe(no_mangle)]
extern "C" fn asis_declare_function(key: u64, function: &Function) -> u32 {
    let index = with_recorder(None, |recorder| recorder.declare(key, &declaration(function)));
    index.map_or(NO_FUNCTION, |index| index as u32)
}

#[unsafe(no_mangle)]
extern "C" fn asis_declare_untraced(index: u32, function: &Function) {
    with_recorder((), |recorder| {
        _ = recorder.secrets.declare(index as usize, &declaration(function))
    });
}

#[unsafe(no_mangle)]
extern "C" fn asis_report_source(cause: u8, file: Bytes, class_name: Bytes) {
    with_recorder((), |recorder| recorder.report_source(cause, file.get(), class_name.get()));
}

#[unsafe(no_mangle)]
extern "C" fn asis_note_loaded(file_key: u64) {
    with_recorder((), |recorder| recorder.requests.on_file(file_key));
}

#[unsafe(no_mangle)]
extern "C" fn asis_report_contents(file: Bytes) {
    with_recorder((), |recorder| recorder.report_contents(file.get()));
}

#[unsafe(no_mangle)]
extern "C" fn asis_report_evaluated(class_name: Bytes, code: Bytes) {
    with_recorder((), |recorder| recorder.report_evaluated(class_name.get(), code.get()));
}

#[unsafe(no_mangle)]
extern "C" fn asis_current_status() -> Status {
    with_recorder(Status::default(), |recorder| recorder.status())
}

#[unsafe(no_mangle)]
extern "C" fn asis_check() -> Stretch {
    with_recorder(Stretch::Stop, Recorder::check)
}

/// Returns false unless a function with this key has been declared.
#[unsafe(no_mangle)]
extern "C" fn asis_meet_function(key: u64, traits: &mut Traits) -> bool {
    let met = with_recorder(None, |it| it.functions.find(key).map(|index| it.meet(index)));
    met.map(|met| *traits = met).is_some()
}

#[unsafe(no_mangle)]
extern "C" fn asis_look(call: &Invocation, calls_to_skip: &mut u8) -> Entry {
    if FAULTED.load(Ordering::Relaxed) {
        return Entry::Stop;
    }
    let entry;
    (entry, *calls_to_skip) = with_recorder((Entry::Stop, 0), |recorder| recorder.look(*call));
    entry
}

#[unsafe(no_mangle)]
extern "C" fn asis_hashed(call: &Invocation, hash: u64, is_whole: bool) -> Entry {
    with_recorder(Entry::Stop, |recorder| recorder.hashed(*call, hash, is_whole))
}

#[unsafe(no_mangle)]
extern "C" fn asis_copied() {
    with_recorder((), Recorder::copied);
}

#[unsafe(no_mangle)]
extern "C" fn asis_leave(call: &Invocation, way_out: u64, callees: u64) -> Exit {
    with_recorder(Exit::Done, |recorder| recorder.leave(*call, way_out, callees))
}

#[unsafe(no_mangle)]
extern "C" fn asis_hand_up(caller: Option<&Invocation>) {
    with_recorder((), |recorder| recorder.hand_up(caller.copied()));
}

#[unsafe(no_mangle)]
extern "C" fn asis_finish(is_complete: bool) {
    let is_sound = !FAULTED.load(Ordering::Relaxed);
    with_recorder((), |recorder| recorder.finish(is_complete && is_sound));
}

#[unsafe(no_mangle)]
extern "C" fn asis_top_capture() -> *mut Capture {
    with_recorder(null_mut(), |recorder| recorder.top_capture().map_or(null_mut(), |it| it))
}

#[unsafe(no_mangle)]
extern "C" fn asis_open_capture(index: u32) -> *mut Capture {
    with_recorder(null_mut(), |recorder| {
        recorder.stacks.open_capture(index as usize).map_or(null_mut(), |it| it)
    })
}

#[unsafe(no_mangle)]
extern "C" fn asis_retire_generator(frame: u64) {
    with_recorder((), |recorder| recorder.retire_generator(frame));
}

#[unsafe(no_mangle)]
extern "C" fn asis_resume_generator(function: u32, frame: u64) -> *mut Capture {
    with_recorder(null_mut(), |recorder| {
        recorder.resume_generator(function as usize, frame).map_or(null_mut(), |it| it)
    })
}

#[unsafe(no_mangle)]
extern "C" fn asis_park_generator(frame: u64) {
    with_recorder((), |recorder| recorder.park_generator(frame));
}

#[unsafe(no_mangle)]
extern "C" fn asis_resume_fiber(fiber: u64) {
    with_recorder((), |recorder| recorder.stacks.resume_fiber(fiber));
}

#[unsafe(no_mangle)]
extern "C" fn asis_leave_fiber(fiber: u64) {
    with_recorder((), |recorder| recorder.stacks.leave_fiber(fiber));
}
