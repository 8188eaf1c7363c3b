//! The types and numbers that pass between C and the recorder. `c/core.h` is generated from them.

/// No function, or one that is not traced.
pub const NO_FUNCTION: u32 = u32::MAX;
pub const NO_PARAMETER: u32 = u32::MAX;
/// In the place of an open capture's index: the capture of the whole request.
pub const THE_REQUEST: u32 = u32::MAX;
/// The room that each capture has for C's own notes.
pub const SCRATCH_BYTES: usize = 112;
/// Calls between checks of the budget, and of whether the tracer is still there.
pub const CALLS_PER_CHECK: u32 = 1 << 16;
/// A throttled function has one input in this many examined. A prime seldom keeps step with a loop.
pub const THROTTLE_CALLS: u64 = 23;

/// An object, reference or resource. Only C can tell whether it is still alive.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Identity {
    pub address: u64,
    pub class_entry: u64,
    pub handle: u32,
    /// The engine's type code, which is below 16.
    pub kind: u32,
}

const _: () = assert!(size_of::<Identity>() == 24);

/// What C does at the start of a call.
#[repr(u32)]
pub enum Entry {
    Pass,
    /// Call `asis_shaped`.
    Shape,
    /// Call `asis_hashed`.
    Hash,
    /// Copy the input into `asis_top_capture`, then call `asis_copied`.
    Copy,
    /// The tracer has gone.
    Stop,
    /// Tell nothing of the calls that come before the next check, nor of any that end meanwhile.
    Pause,
    /// Take the function's next calls in this request to `asis_pass`, for a short while.
    Throttle,
    /// The same for longer.
    ThrottleLonger,
}

/// What C does at the end of a call, before it calls `asis_finish`.
#[repr(u32)]
pub enum Exit {
    /// Nothing, not even that.
    Done,
    CopyOutcome,
    /// Copy the input as well, if it is intact.
    CopyLate,
    /// Not even that, but stop throttling the function.
    Unthrottle,
}

/// How much of a call's input its hash covers.
#[derive(Clone, Copy, PartialEq)]
#[repr(u32)]
#[allow(dead_code, reason = "C makes them")]
pub enum HashExtent {
    /// The call was given only objects, or one that is too large to take in.
    Objects,
    /// Some argument is a scalar or an array, and any objects are small.
    Values,
    /// All that there is.
    Whole,
}

/// What is to be done about a state variable that the running function mentions.
#[derive(Clone, Copy, PartialEq)]
#[repr(u32)]
pub enum Mention {
    Skip,
    /// This capture has it, and so has every one around it.
    Known,
    /// Write its value if it has one yet, then its nodes, and call `asis_close_variable`.
    Copy,
}
