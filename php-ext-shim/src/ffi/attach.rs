//! The life of the process's listener, through which a tracer may come later.

use super::Global;
use crate::attach::Invitation;
use crate::attach::listener::Listener;

static LISTENER: Global<Listener> = Global::new();

pub fn take_invitation() -> Option<Invitation> {
    LISTENER.with(None, |listener| listener.as_mut()?.take_invitation())
}

#[unsafe(no_mangle)]
extern "C" fn asis_listen_as_server() {
    LISTENER.with((), |listener| *listener = Listener::of_server());
}

#[unsafe(no_mangle)]
extern "C" fn asis_listen_as_cli(interrupt_address: u64) {
    LISTENER.with((), |listener| *listener = Some(Listener::of_cli(interrupt_address)));
}

#[unsafe(no_mangle)]
extern "C" fn asis_listen_in_child() {
    LISTENER.with(None, |listener| listener.as_mut().map(Listener::forked));
}

#[unsafe(no_mangle)]
extern "C" fn asis_has_invitation() -> bool {
    LISTENER.with(false, |listener| listener.as_ref().is_some_and(Listener::has_invitation))
}

#[unsafe(no_mangle)]
extern "C" fn asis_stop_listening() {
    LISTENER.with(None, |listener| listener.take().map(Listener::close));
}
