//! The C ABI of the core, from which `tests/core_header.rs` generates `c/core.h`.
//! cbindgen expands no macros, so each function is written out.
//!
//! C calls in from PHP's one thread and the core never calls back, so no two of these functions
//! run at once and no `longjmp` crosses a Rust frame. A panic is caught here: it ends the
//! recording, never the program.
#![allow(unsafe_code)]

mod attach;
mod builtins;
mod capture;
mod probe;
mod recorder;
mod secrets;
mod sites;
mod world;

use std::cell::UnsafeCell;
use std::ffi::c_char;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, Ordering};

static FAULTED: AtomicBool = AtomicBool::new(false);

/// Runs `work`, or gives `fallback` if it panics.
fn guarded<T>(fallback: T, work: impl FnOnce() -> T) -> T {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|_| {
        FAULTED.store(true, Ordering::Relaxed);
        fallback
    })
}

/// State that lives as long as the process.
struct Global<T>(UnsafeCell<Option<T>>);

// SAFETY: the extension is built only for PHP without threads.
unsafe impl<T> Sync for Global<T> {}

impl<T> Global<T> {
    const fn new() -> Self {
        Self(UnsafeCell::new(None))
    }

    /// `work` must not reach the same global again.
    fn with<R>(&self, fallback: R, work: impl FnOnce(&mut Option<T>) -> R) -> R {
        // SAFETY: there is one thread, and no exported function is entered twice.
        guarded(fallback, || work(unsafe { &mut *self.0.get() }))
    }
}

/// Borrowed bytes. `start` is null for none.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Bytes {
    start: *const c_char,
    length: usize,
}

impl Bytes {
    const NONE: Self = Self { start: std::ptr::null(), length: 0 };

    fn of(bytes: &[u8]) -> Self {
        Self { start: bytes.as_ptr().cast(), length: bytes.len() }
    }

    fn get(&self) -> &[u8] {
        if self.start.is_null() {
            return &[];
        }
        // SAFETY: the fields are private, and C keeps the bytes alive for the call that gets them.
        unsafe { std::slice::from_raw_parts(self.start.cast(), self.length) }
    }
}

/// A panic must not write to the program's stderr.
#[unsafe(no_mangle)]
extern "C" fn asis_core_startup() {
    std::panic::set_hook(Box::new(|_| {}));
}
