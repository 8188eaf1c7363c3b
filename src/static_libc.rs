//! What a binary that carries its own glibc must do to run on any other system.
#![allow(unsafe_code)]

use std::ffi::{c_char, c_int};

unsafe extern "C" {
    fn __nss_configure_lookup(database: *const c_char, services: *const c_char) -> c_int;
}

/// Keeps lookups of hosts and users to the services that are built in. For any other in
/// `nsswitch.conf`, glibc would load the system's module, which was made for another glibc.
pub fn confine_lookups() {
    for (database, services) in [(c"hosts", c"files dns"), (c"passwd", c"files")] {
        // SAFETY: both are C strings that last for ever. It fails only for an unknown database.
        unsafe { __nss_configure_lookup(database.as_ptr(), services.as_ptr()) };
    }
}
