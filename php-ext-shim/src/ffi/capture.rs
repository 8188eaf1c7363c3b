//! Writing values into a capture. C holds the capture only while its call is open.

use super::world::Variable;
use super::{Bytes, guarded};
use crate::abi::Identity;
use crate::record::capture::Capture;
use crate::record::sampler::Reason;
use crate::ring::FunctionCounter;
use crate::session::Limits;
use crate::wire::Gap;
use std::ffi::c_void;

#[unsafe(no_mangle)]
extern "C" fn asis_put_code(capture: &mut Capture, code: u8) {
    guarded((), || capture.put_code(code));
}

#[unsafe(no_mangle)]
extern "C" fn asis_put_int(capture: &mut Capture, value: i64) {
    guarded((), || capture.put_int(value));
}

#[unsafe(no_mangle)]
extern "C" fn asis_put_number(capture: &mut Capture, number: u64) {
    guarded((), || capture.put_number(number));
}

#[unsafe(no_mangle)]
extern "C" fn asis_put_float(capture: &mut Capture, value: f64) {
    guarded((), || capture.put_float(value));
}

#[unsafe(no_mangle)]
extern "C" fn asis_put_bytes(capture: &mut Capture, bytes: Bytes) {
    guarded((), || capture.put_bytes(bytes.get()));
}

#[unsafe(no_mangle)]
extern "C" fn asis_put_text(capture: &mut Capture, text: Bytes) {
    guarded((), || capture.put_text(text.get()));
}

#[unsafe(no_mangle)]
extern "C" fn asis_put_node(capture: &mut Capture, identity: &Identity) {
    guarded((), || capture.put_node(identity));
}

#[unsafe(no_mangle)]
extern "C" fn asis_open_array(capture: &mut Capture, tag: u8, count: u32) -> bool {
    guarded(false, || capture.open_array(tag, count as usize))
}

#[unsafe(no_mangle)]
extern "C" fn asis_close_array(capture: &mut Capture) {
    guarded((), || capture.close_array());
}

#[unsafe(no_mangle)]
extern "C" fn asis_is_whole(capture: &mut Capture) -> bool {
    guarded(false, || capture.loss.is_none())
}

#[unsafe(no_mangle)]
extern "C" fn asis_knows_node(capture: &mut Capture, identity: &Identity) -> bool {
    guarded(false, || capture.knows(identity))
}

#[unsafe(no_mangle)]
extern "C" fn asis_next_node(capture: &mut Capture, out: &mut Identity) -> bool {
    guarded(false, || capture.next_node().map(|identity| *out = identity).is_some())
}

#[unsafe(no_mangle)]
extern "C" fn asis_start_outcome(capture: &mut Capture) {
    guarded((), || capture.start_outcome());
}

#[unsafe(no_mangle)]
extern "C" fn asis_node_at(capture: &mut Capture, index: u32, out: &mut Identity) -> bool {
    guarded(false, || capture.node(index as usize).map(|identity| *out = identity).is_some())
}

#[unsafe(no_mangle)]
extern "C" fn asis_revisit_node(capture: &mut Capture, index: u32) {
    guarded((), || capture.enqueue(index as usize));
}

#[unsafe(no_mangle)]
extern "C" fn asis_forget_node(capture: &mut Capture, index: u32) {
    guarded((), || capture.forget(index as usize));
}

#[unsafe(no_mangle)]
extern "C" fn asis_open_note(capture: &mut Capture) {
    guarded((), || capture.open_note());
}

#[unsafe(no_mangle)]
extern "C" fn asis_close_note(capture: &mut Capture) -> bool {
    guarded(false, || capture.close_note())
}

#[unsafe(no_mangle)]
extern "C" fn asis_note_gap(capture: &mut Capture, gap: u8) {
    guarded((), || capture.note_gap(Gap::from_code(gap).expect("C sends a gap")));
}

#[unsafe(no_mangle)]
extern "C" fn asis_note_printed(capture: &mut Capture, bytes: Bytes) {
    guarded((), || capture.note_printed(bytes.get()));
}

#[unsafe(no_mangle)]
extern "C" fn asis_put_printed(capture: &mut Capture, buffered: Bytes, earlier: usize) -> bool {
    guarded(false, || capture.put_printed(buffered.get(), earlier))
}

#[unsafe(no_mangle)]
extern "C" fn asis_is_pruned(capture: &mut Capture) -> bool {
    guarded(false, || capture.world.names.is_some())
}

#[unsafe(no_mangle)]
extern "C" fn asis_keeps_name(capture: &mut Capture, name: Bytes) -> bool {
    guarded(false, || capture.world.keeps(name.get()))
}

#[unsafe(no_mangle)]
extern "C" fn asis_close_variable(capture: &mut Capture) {
    guarded((), || capture.close_variable());
}

#[unsafe(no_mangle)]
extern "C" fn asis_variable_at(capture: &mut Capture, index: u32, out: &mut Variable) -> bool {
    guarded(false, || {
        let variable = capture.world.variable(index as usize);
        variable.map(|(kind, name)| *out = Variable { kind, name: Bytes::of(name) }).is_some()
    })
}

#[unsafe(no_mangle)]
extern "C" fn asis_open_change(capture: &mut Capture, variable: &Variable) -> bool {
    guarded(false, || capture.open_change(variable.kind, variable.name.get()))
}

#[unsafe(no_mangle)]
extern "C" fn asis_close_change(capture: &mut Capture) {
    guarded((), || capture.close_change());
}

#[unsafe(no_mangle)]
extern "C" fn asis_follow_all_globals(capture: &mut Capture) {
    guarded((), || capture.world.has_all_globals = true);
}

#[unsafe(no_mangle)]
extern "C" fn asis_follows_all_globals(capture: &mut Capture) -> bool {
    guarded(false, || capture.world.has_all_globals)
}

#[unsafe(no_mangle)]
extern "C" fn asis_note_identified(capture: &mut Capture, handle: u32) {
    guarded((), || capture.note_identified(handle));
}

#[unsafe(no_mangle)]
extern "C" fn asis_note_low_memory(capture: &mut Capture) {
    guarded((), || capture.loss = Some(FunctionCounter::LowMemory));
}

#[unsafe(no_mangle)]
extern "C" fn asis_scratch(capture: &mut Capture) -> *mut c_void {
    capture.scratch.as_mut_ptr().cast()
}

/// A capture that belongs to no call, for [`asis_digest_end`].
#[unsafe(no_mangle)]
extern "C" fn asis_digest_start() -> Box<Capture> {
    Box::new(Capture::new(Limits::MAX, Reason::Periodic))
}

#[unsafe(no_mangle)]
extern "C" fn asis_digest_size(capture: &Capture) -> usize {
    capture.size()
}

#[unsafe(no_mangle)]
extern "C" fn asis_digest_end(capture: Box<Capture>) -> u64 {
    capture.digest()
}
