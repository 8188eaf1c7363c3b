//! The request's names for closures and anonymous classes.

use super::{Bytes, Global};
use crate::record::sites::Sites;

static SITES: Global<Sites> = Global::new();

#[unsafe(no_mangle)]
extern "C" fn asis_add_closure(address: u64, line: u32) {
    SITES.with((), |sites| sites.get_or_insert_default().add_closure(address, line));
}

#[unsafe(no_mangle)]
extern "C" fn asis_name_closures(owner: Bytes) {
    SITES.with((), |sites| sites.get_or_insert_default().name_closures(owner.get()));
}

#[unsafe(no_mangle)]
extern "C" fn asis_name_site(address: u64, line: u32, label: Bytes) {
    SITES.with((), |sites| sites.get_or_insert_default().name(address, line, label.get()));
}

/// The label stays valid until that address is named again or the sites are forgotten.
#[unsafe(no_mangle)]
extern "C" fn asis_site_label(address: u64, line: u32) -> Bytes {
    SITES.with(Bytes::NONE, |sites| {
        sites.as_ref().and_then(|sites| sites.label(address, line)).map_or(Bytes::NONE, Bytes::of)
    })
}

#[unsafe(no_mangle)]
extern "C" fn asis_forget_sites() {
    SITES.with((), |sites| *sites = None);
}
