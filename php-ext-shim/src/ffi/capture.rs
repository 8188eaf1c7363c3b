//! Writing values into a capture. C holds the capture only while its call is open.

use super::world::Root;
use super::{Bytes, guarded};
use crate::live::capture::{Capture, Identity};
use crate::live::sampler::Motive;
use crate::ring::FunctionCounter;
use crate::session::Limits;
use crate::wire::Gap;

/// Exports a method of [`Capture`], which gives the default value if it panics.
macro_rules! export {
    ($($name:ident($capture:ident $(, $argument:ident: $kind:ty)*) $(-> $result:ty)? $body:block)*) => {$(
        #[unsafe(no_mangle)]
        extern "C" fn $name($capture: &mut Capture $(, $argument: $kind)*) $(-> $result)? {
            guarded(Default::default(), || $body)
        }
    )*};
}

export! {
    asis_put_code(capture, code: u8) { capture.put_code(code) }
    asis_put_int(capture, int: i64) { capture.put_int(int) }
    asis_put_number(capture, number: u64) { capture.put_number(number) }
    asis_put_float(capture, float: f64) { capture.put_float(float) }
    asis_put_bytes(capture, bytes: Bytes) { capture.put_bytes(bytes.get()) }
    asis_put_text(capture, text: Bytes) { capture.put_text(text.get()) }
    asis_put_node(capture, identity: &Identity) { capture.put_node(identity) }
    asis_open_array(capture, tag: u8, count: u32) -> bool { capture.open_array(tag, count as usize) }
    asis_close_array(capture) { capture.close_array() }
    asis_is_whole(capture) -> bool { capture.loss.is_none() }
    asis_knows_node(capture, identity: &Identity) -> bool { capture.knows(identity) }
    asis_next_node(capture, out: &mut Identity) -> bool {
        capture.next_node().map(|identity| *out = identity).is_some()
    }
    asis_start_outcome(capture) { capture.start_outcome() }
    asis_node_at(capture, index: u32, out: &mut Identity) -> bool {
        capture.node(index as usize).map(|identity| *out = identity).is_some()
    }
    asis_revisit_node(capture, index: u32) { capture.enqueue(index as usize) }
    asis_forget_node(capture, index: u32) { capture.forget(index as usize) }
    asis_open_note(capture) { capture.open_note() }
    asis_close_note(capture) -> bool { capture.close_note() }
    asis_note_gap(capture, gap: u8) { capture.note_gap(Gap::from_code(gap).expect("C sends a gap")) }
    asis_note_printed(capture, bytes: Bytes) { capture.note_printed(bytes.get()) }
    asis_put_printed(capture, buffered: Bytes, earlier: usize) -> bool {
        capture.put_printed(buffered.get(), earlier)
    }
    asis_is_pruned(capture) -> bool { capture.world.names.is_some() }
    asis_keeps_name(capture, name: Bytes) -> bool { capture.world.keeps(name.get()) }
    asis_close_root(capture) { capture.close_root() }
    asis_root_at(capture, index: u32, out: &mut Root) -> bool {
        let root = capture.world.root(index as usize);
        root.map(|(kind, name)| *out = Root { kind, name: Bytes::of(name) }).is_some()
    }
    asis_open_change(capture, root: &Root) -> bool { capture.open_change(root.kind, root.name.get()) }
    asis_close_change(capture) { capture.close_change() }
    asis_follow_all_globals(capture) { capture.world.has_all_globals = true }
    asis_follows_all_globals(capture) -> bool { capture.world.has_all_globals }
    asis_note_identified(capture, handle: u32) { capture.note_identified(handle) }
    asis_note_low_memory(capture) { capture.loss = Some(FunctionCounter::LowMemory) }
}

#[unsafe(no_mangle)]
extern "C" fn asis_scratch(capture: &mut Capture) -> &mut [u64; 14] {
    &mut capture.scratch
}

/// A capture that belongs to no call, for [`asis_digest_end`].
#[unsafe(no_mangle)]
extern "C" fn asis_digest_start() -> Box<Capture> {
    Box::new(Capture::new(Limits::MAX, Motive::Spot))
}

#[unsafe(no_mangle)]
extern "C" fn asis_digest_end(capture: Box<Capture>) -> u64 {
    capture.digest()
}
