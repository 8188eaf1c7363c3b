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
/// The most calls that pass between two looks at a function. One more is a prime, which seldom keeps step with a loop.
pub const MOST_SKIPPED: u8 = 250;
/// The length of a function's row of counters in the ring. The first counts its calls.
pub const FUNCTION_COUNTERS: usize = 5;
/// Stands for the shape of a call whose input was not looked at.
pub const ANY_SHAPE: u64 = 0;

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

/// What C keeps of a traced function for one request.
#[derive(Default)]
#[repr(C)]
pub struct Traits {
    pub index: u16,
    /// So many calls pass before the first look.
    pub calls_to_skip: u8,
    /// Stands for the function in its caller's set of callees. It is below 64.
    pub bit: u8,
    pub is_counted: bool,
    pub has_secrets: bool,
}

/// A call of a traced function.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Invocation {
    /// The engine's frame.
    pub address: u64,
    /// Stands for the types, signs and emptiness of its input.
    pub shape: u64,
    pub function: usize,
}

/// What C must know to leave most calls untold.
#[derive(Default)]
#[repr(C)]
pub struct Status {
    /// The innermost frame whose end the core waits for, or 0.
    pub awaited: u64,
    /// Whether the running code is part of a copy that has not been given up.
    pub is_copying: bool,
}

const _: () = assert!(size_of::<Traits>() == 6 && size_of::<Invocation>() == 24);
const _: () = assert!(size_of::<Status>() == 16);

/// What C does at the start of a call.
#[repr(u32)]
pub enum Entry {
    Pass,
    /// Call `asis_hashed`.
    Hash,
    /// Copy the input into `asis_top_capture`, then call `asis_copied`.
    Copy,
    /// The tracer has gone.
    Stop,
}

/// What C does at the end of a call.
#[repr(u32)]
pub enum Exit {
    Done,
    /// The core need not hear of this ending of this function again.
    Routine,
    /// Call `asis_hand_up`.
    HandUp,
    /// Look at the function's next call.
    Escaped,
    /// Copy the outcome, then call `asis_finish`.
    CopyOutcome,
    /// The same with the input, if it is intact.
    CopyLate,
}

/// What C does until the next check.
#[repr(u32)]
pub enum Stretch {
    Watch,
    /// Tell nothing of its calls.
    Pause,
    /// The tracer has gone.
    Stop,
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
