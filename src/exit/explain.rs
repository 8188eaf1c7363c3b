//! An error in words. What the system refuses gets its next step here, whichever code asked.

use asis_tracer::recording;
use std::error::Error;
use std::io::{self, ErrorKind};

fn as_refusal<'a>(cause: &'a (dyn Error + 'static)) -> Option<&'a io::Error> {
    match cause.downcast_ref() {
        Some(recording::Error::Io(refusal)) => Some(refusal),
        _ => cause.downcast_ref(),
    }
}

fn next_step(kind: ErrorKind) -> Option<&'static str> {
    Some(match kind {
        ErrorKind::NotFound => "Check the path",
        ErrorKind::IsADirectory => "Name a file",
        ErrorKind::NotADirectory => "A part of that path is a file; name another",
        ErrorKind::PermissionDenied => {
            "Change the permissions or the owner, or run asis as that owner"
        }
        ErrorKind::ReadOnlyFilesystem => "Mount it writable, or work in a copy",
        ErrorKind::StorageFull | ErrorKind::QuotaExceeded => "Make room there, and try again",
        ErrorKind::FileTooLarge => "Raise `ulimit -f`, and try again",
        _ => return None,
    })
}

/// Whether a file was given for a folder, or a folder for a file.
pub fn is_wrong_path(error: &anyhow::Error) -> bool {
    let kind = error.chain().find_map(as_refusal).map(io::Error::kind);
    matches!(kind, Some(ErrorKind::IsADirectory | ErrorKind::NotADirectory))
}

/// What was tried, why it failed and what to do.
pub fn sentence(error: &anyhow::Error) -> String {
    let mut parts = Vec::new();
    for cause in error.chain() {
        let said = cause.to_string();
        if let Some(step) = as_refusal(cause).and_then(|it| next_step(it.kind())) {
            // An errno follows the system's words, and perhaps the name of a temporary file.
            let words = said.split_once(" (os error ").map_or(&*said, |(words, _)| words);
            parts.push(format!("{words}. {step}"));
            break;
        }
        // The text of a failed walk would repeat its cause.
        let walked = cause.downcast_ref::<walkdir::Error>().filter(|it| it.io_error().is_some());
        parts.push(walked.and_then(walkdir::Error::path).map_or(said, crate::terminal::path));
    }
    parts.join(": ")
}

#[cfg(test)]
mod tests {
    use super::*;
    use nix::errno::Errno;

    #[test]
    fn a_refusal_gets_its_next_step_however_it_is_wrapped() {
        let full = anyhow::Error::new(recording::Error::Io(Errno::ENOSPC.into()));
        assert_eq!(
            sentence(&full.context("cannot write a")),
            "cannot write a: No space left on device. Make room there, and try again"
        );
        let read_only = anyhow::Error::new(io::Error::from(Errno::EROFS));
        assert!(sentence(&read_only).ends_with("system. Mount it writable, or work in a copy"));
    }
}
