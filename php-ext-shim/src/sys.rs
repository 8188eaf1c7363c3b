//! The system calls that the core needs and `std` lacks, for 64-bit Linux.
#![allow(unsafe_code)]

use std::ffi::{c_int, c_short, c_void};
use std::fs::File;
use std::io;
use std::os::fd::AsRawFd;

pub const O_NOFOLLOW: c_int = if cfg!(target_arch = "aarch64") { 0o100_000 } else { 0o400_000 };
pub const O_NONBLOCK: c_int = 0o4000;

const PROT_READ: c_int = 1;
const PROT_WRITE: c_int = 2;
const MAP_SHARED: c_int = 1;
const MADV_POPULATE_WRITE: c_int = 23;
const CLOCK_PROCESS_CPUTIME_ID: c_int = 2;
const RLIMIT_FSIZE: c_int = 1;
const F_OFD_GETLK: c_int = 36;
const F_OFD_SETLK: c_int = 37;
const F_RDLCK: c_short = 0;
const F_WRLCK: c_short = 1;
const F_UNLCK: c_short = 2;

/// `struct flock`. With all but `kind` zero, it covers the whole file.
#[derive(Default)]
#[repr(C)]
struct Lock {
    kind: c_short,
    whence: c_short,
    start: i64,
    length: i64,
    pid: c_int,
}

unsafe extern "C" {
    fn mmap(
        at: *mut c_void,
        length: usize,
        protection: c_int,
        flags: c_int,
        fd: c_int,
        offset: i64,
    ) -> *mut c_void;
    fn munmap(at: *mut c_void, length: usize) -> c_int;
    fn madvise(at: *mut c_void, length: usize, advice: c_int) -> c_int;
    fn fcntl(fd: c_int, command: c_int, ...) -> c_int;
    safe fn posix_fallocate(fd: c_int, offset: i64, length: i64) -> c_int;
    safe fn getrlimit(resource: c_int, limits: &mut [u64; 2]) -> c_int;
    safe fn clock_gettime(clock: c_int, time: &mut [i64; 2]) -> c_int;
    pub safe fn geteuid() -> u32;
}

/// A shared mapping of the start of a file. The file's locks last as long as it does.
pub struct Mapping {
    base: *mut c_void,
    length: usize,
}

impl Mapping {
    pub fn new(file: &File, length: usize, is_writable: bool) -> io::Result<Self> {
        let protection = if is_writable { PROT_READ | PROT_WRITE } else { PROT_READ };
        // SAFETY: a new mapping at an address of the kernel's choice overlaps nothing.
        let base = unsafe {
            mmap(std::ptr::null_mut(), length, protection, MAP_SHARED, file.as_raw_fd(), 0)
        };
        match base as isize {
            -1 => Err(io::Error::last_os_error()),
            _ => Ok(Self { base, length }),
        }
    }

    pub fn base(&self) -> *mut u8 {
        self.base.cast()
    }
}

impl Drop for Mapping {
    fn drop(&mut self) {
        // SAFETY: the range came from `mmap`, and what borrows from it borrows from `self`.
        unsafe { munmap(self.base, self.length) };
    }
}

/// Gives mapped pages their memory. Where a write would raise SIGBUS, this fails instead.
/// Linux has it since 5.14.
pub fn populate(page: *mut u8, length: usize) -> io::Result<()> {
    // SAFETY: this advice changes no byte, and the kernel checks the range.
    match unsafe { madvise(page.cast(), length, MADV_POPULATE_WRITE) } {
        0 => Ok(()),
        _ => Err(io::Error::last_os_error()),
    }
}

pub fn allocate(file: &File, length: usize) -> io::Result<()> {
    match posix_fallocate(file.as_raw_fd(), 0, length as i64) {
        0 => Ok(()),
        error => Err(io::Error::from_raw_os_error(error)),
    }
}

/// Writing a file past this size would end the process with SIGXFSZ.
pub fn largest_file() -> usize {
    let mut limits = [0; 2];
    getrlimit(RLIMIT_FSIZE, &mut limits);
    limits[0] as usize
}

/// The CPU time that this process has used.
pub fn cpu_ns() -> u64 {
    let mut time = [0; 2];
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &mut time);
    time[0] as u64 * 1_000_000_000 + time[1] as u64
}

fn record_lock(file: &File, command: c_int, kind: c_short) -> Option<c_short> {
    let mut lock = Lock { kind, ..Lock::default() };
    // SAFETY: both commands take a `struct flock`, and keep no pointer to it.
    (unsafe { fcntl(file.as_raw_fd(), command, &raw mut lock) } == 0).then_some(lock.kind)
}

/// Takes a lock that, unlike `flock`, others can see without competing for it.
pub fn hold(file: &File) -> Option<()> {
    record_lock(file, F_OFD_SETLK, F_RDLCK).map(drop)
}

pub fn is_held(file: &File) -> bool {
    record_lock(file, F_OFD_GETLK, F_WRLCK) != Some(F_UNLCK)
}
