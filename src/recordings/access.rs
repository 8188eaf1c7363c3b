//! Tells the user where a recording can be read, and how to get it there.

use crate::config::keys::{self, Readers, Source};
use crate::config::{FILE_NAME, PRIVATE_KEY_VARIABLE};
use crate::terminal;
use asis_tracer::keys::{Keyring, PublicKey};
use std::path::Path;

fn listed(keys: &[PublicKey]) -> String {
    Vec::from_iter(keys.iter().map(PublicKey::to_string)).join(", ")
}

/// Why `keyring` cannot open a recording for these `readers`, and what to do.
pub fn refusal(readers: &[PublicKey], keyring: &Keyring) -> String {
    let readers = match readers {
        [] => "a key that its damaged head no longer names".into(),
        known => listed(known),
    };
    let place = keys::place();
    let found = match &keyring.public()[..] {
        [] => format!("there is no private key in {place}"),
        others => format!("{place} has only the private key of {}", listed(others)),
    };
    format!(
        "it is encrypted for {readers}, and {found}. Read it where its key is, or bring that key \
         here: `asis key export` prints it there, and `asis key import` or \
         {PRIVATE_KEY_VARIABLE} takes it here"
    )
}

/// What comes after a new recording.
pub fn next_step(readers: &Readers) -> String {
    // A server needs no key file, so one that it cannot read is no fault.
    match keys::at_hand().is_ok_and(|keyring| keyring.opens(&readers.keys)) {
        true => "Next: asis generate".into(),
        false => format!(
            "It cannot be read here: it is encrypted for {}.\nNext: copy it into .asis/recordings \
             on a machine that has such a key, and run asis generate there",
            listed(&readers.keys)
        ),
    }
}

/// For a server that listed no public key, and so encrypted for a key of its own.
pub fn what_to_carry(recording: &Path, readers: &Readers) -> Option<String> {
    let (key, name) = match &readers.source {
        Source::Listed => return None,
        Source::File { path, .. } => (terminal::shell_word(path), path.file_name()?.as_ref()),
        Source::Variable => {
            (format!("{PRIVATE_KEY_VARIABLE}, saved as keys.txt"), Path::new("keys.txt"))
        }
    };
    Some(format!(
        "To generate on another machine, carry two files there:
  the recording, into .asis/recordings:  {}
  the private key, outside the project:  {key}
and run there: asis key import {} && asis generate
Next time the key need not travel: run `asis key` there, and put the lines that it shows into \
{FILE_NAME} here.",
        terminal::shell_word(recording),
        terminal::shell_word(name),
    ))
}
