//! Lets the drain thread survive a ring that its writer has truncated.
//!
//! Touching a mapped page that its file no longer has raises SIGBUS. The handler puts a page of
//! zeros there and notes the fault. The only files that this thread maps are rings.
#![allow(unsafe_code)]

use nix::libc::{self, c_int, c_void, siginfo_t};
use nix::sys::signal::{SaFlags, SigAction, SigHandler, SigSet, Signal, sigaction};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

thread_local! {
    /// Zero on a thread that has not installed the handler.
    static PAGE_BYTES: AtomicUsize = const { AtomicUsize::new(0) };
    static HAS_FAULTED: AtomicBool = const { AtomicBool::new(false) };
}

/// Installs the handler for the calling thread.
pub fn install() -> nix::Result<()> {
    // SAFETY: `sysconf` takes no pointer.
    let page_bytes = unsafe { libc::sysconf(libc::_SC_PAGESIZE) } as usize;
    PAGE_BYTES.with(|it| it.store(page_bytes, Ordering::SeqCst));
    let action =
        SigAction::new(SigHandler::SigAction(on_fault), SaFlags::SA_ONSTACK, SigSet::empty());
    // SAFETY: the handler uses only system calls and thread-locals that need no set-up.
    unsafe { sigaction(Signal::SIGBUS, &action) }.map(drop)
}

/// Whether a page was replaced since this was last asked.
pub fn take_fault() -> bool {
    HAS_FAULTED.with(|it| it.swap(false, Ordering::SeqCst))
}

extern "C" fn on_fault(_: c_int, about: *mut siginfo_t, _: *mut c_void) {
    let page_bytes = PAGE_BYTES.with(|it| it.load(Ordering::SeqCst));
    let (protection, flags) = (
        libc::PROT_READ | libc::PROT_WRITE,
        libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_FIXED,
    );
    // SAFETY: the kernel passes a valid `about`. The page is a ring's, which may hold any bytes
    // and is unmapped with the rest of it.
    unsafe {
        let is_replaced = page_bytes > 0 && (*about).si_code == libc::BUS_ADRERR && {
            let page = (*about).si_addr().map_addr(|address| address - address % page_bytes);
            libc::mmap(page, page_bytes, protection, flags, -1, 0) == page
        };
        if !is_replaced {
            libc::signal(libc::SIGBUS, libc::SIG_DFL);
            libc::raise(libc::SIGBUS);
        }
    }
    HAS_FAULTED.with(|it| it.store(true, Ordering::SeqCst));
}
