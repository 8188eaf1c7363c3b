//! The life of the process's door, through which a tracer may come later.

use super::Global;
use crate::door::Invitation;
use crate::door::inside::Door;

static DOOR: Global<Door> = Global::new();

pub fn take_invitation() -> Option<Invitation> {
    DOOR.with(None, |door| door.as_mut()?.take_invitation())
}

#[unsafe(no_mangle)]
extern "C" fn asis_open_server_door() {
    DOOR.with((), |door| *door = Door::of_server());
}

#[unsafe(no_mangle)]
extern "C" fn asis_open_cli_door(interrupt_address: u64) {
    DOOR.with((), |door| *door = Some(Door::of_cli(interrupt_address)));
}

#[unsafe(no_mangle)]
extern "C" fn asis_door_in_child() {
    DOOR.with(None, |door| door.as_mut().map(Door::forked));
}

#[unsafe(no_mangle)]
extern "C" fn asis_door_has_news() -> bool {
    DOOR.with(false, |door| door.as_ref().is_some_and(Door::has_news))
}

#[unsafe(no_mangle)]
extern "C" fn asis_close_door() {
    DOOR.with(None, |door| door.take().map(Door::close));
}
