//! Values that may be secrets, as `c/record/secrets.c` finds them.

use super::Bytes;
use super::recorder::with_recorder;
use crate::abi::NO_PARAMETER;
use crate::wire::Holder;

#[unsafe(no_mangle)]
extern "C" fn asis_wants_secrets() -> bool {
    with_recorder(false, |recorder| recorder.secrets.are_wanted())
}

#[unsafe(no_mangle)]
extern "C" fn asis_is_untraced_new(function: u32) -> bool {
    with_recorder(false, |recorder| recorder.secrets.is_untraced_new(function))
}

#[unsafe(no_mangle)]
extern "C" fn asis_secret_parameter(function: u32, nth: u32) -> u32 {
    with_recorder(None, |recorder| recorder.secrets.parameter(function as usize, nth as usize))
        .unwrap_or(NO_PARAMETER)
}

#[unsafe(no_mangle)]
extern "C" fn asis_is_secret_name(name: Bytes) -> bool {
    with_recorder(false, |recorder| recorder.secrets.is_secret_name(name.get()))
}

#[unsafe(no_mangle)]
extern "C" fn asis_tell_argument(function: u32, nth: u32, key: Bytes, value: Bytes) {
    with_recorder((), |it| {
        it.secrets.tell_argument(
            &mut it.ring,
            function as usize,
            nth as usize,
            key.get(),
            value.get(),
        );
    });
}

#[unsafe(no_mangle)]
extern "C" fn asis_tell_entry(holder: u8, name: Bytes, value: Bytes) {
    let Some(holder) = Holder::from_code(holder) else { return };
    with_recorder((), |it| it.secrets.tell_entry(&mut it.ring, holder, name.get(), value.get()));
}
