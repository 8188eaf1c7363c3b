//! What the recordings show of each file that the program touched.

pub mod access;

use access::{Access, directory_of, is_relative, normalized};
use asis_tracer::model::{Call, ROOT_MARK, Value};
use std::collections::{BTreeMap, BTreeSet};
use xxhash_rust::xxh3::xxh3_64;

#[derive(Clone, Default)]
pub struct Touch {
    pub was_there: bool,
    pub was_missing: bool,
    pub is_written: bool,
    /// The program got more of it than a number, or a yes or no.
    pub is_read: bool,
    /// It became another file, or is a folder that the program made.
    pub is_scaffolding: bool,
    /// Of its contents, if they were read whole.
    pub digests: BTreeSet<u64>,
}

#[derive(Default)]
pub struct Survey {
    touches: BTreeMap<String, Touch>,
    /// Those by a relative path in a call, whose working folder is not recorded.
    relative: BTreeMap<Vec<u8>, Touch>,
    /// Where requests started.
    directories: BTreeSet<String>,
}

impl Touch {
    fn absorb(&mut self, other: Self) {
        self.was_there |= other.was_there;
        self.was_missing |= other.was_missing;
        self.is_written |= other.is_written;
        self.is_read |= other.is_read;
        self.is_scaffolding |= other.is_scaffolding;
        self.digests.extend(other.digests);
    }

    fn of(access: &Access, parameter: &[u8]) -> Self {
        let has_failed = matches!(access.result(), None | Some(Value::Bool(false)));
        let is_source = parameter == b"from";
        let asks_for_any = ["file_exists", "realpath"].iter().any(|it| access.is_named(it));
        let is_asked = !access.is_named("glob") && !access.is_named("SplFileInfo::__construct");
        let is_whole =
            access.is_named("file_get_contents") && access.exchange.given.arguments.len() == 1;
        let contents = access.result().and_then(|it| match it {
            Value::Text(text)
                if is_whole && !text.windows(ROOT_MARK.len()).any(|it| it == ROOT_MARK) =>
            {
                Some(text)
            }
            _ => None,
        });
        let is_scalar =
            matches!(access.result(), Some(Value::Bool(_) | Value::Int(_) | Value::Float(_)));
        let is_untouched =
            (is_source && access.is_named("copy")) || access.is_named("opcache_invalidate");
        Self {
            was_there: !has_failed && is_asked && !access.changes(),
            was_missing: has_failed && asks_for_any,
            is_written: access.changes() && !is_untouched && !access.is_named("tempnam"),
            is_read: !has_failed
                && !access.changes()
                && (!is_scalar || access.is_named("readfile")),
            is_scaffolding: (is_source && access.is_named("rename")) || access.is_named("mkdir"),
            digests: contents.map(|it| xxh3_64(it)).into_iter().collect(),
        }
    }
}

impl Survey {
    pub fn of(call: &Call) -> Self {
        let (mut survey, directory) = (Self::default(), directory_of(call));
        for access in call.outcome.tape().map(Access::of).filter(|it| it.is_of_files) {
            for (parameter, path) in access.paths() {
                let touch = match normalized(path, directory.as_deref()) {
                    Some(path) => survey.touches.entry(path).or_default(),
                    None if is_relative(path) => survey.relative.entry(path.into()).or_default(),
                    None => continue,
                };
                touch.absorb(Touch::of(&access, parameter));
            }
        }
        survey.directories.extend(directory);
        survey
    }

    pub fn absorb(&mut self, other: Self) {
        other
            .touches
            .into_iter()
            .for_each(|(path, it)| self.touches.entry(path).or_default().absorb(it));
        other
            .relative
            .into_iter()
            .for_each(|(path, it)| self.relative.entry(path).or_default().absorb(it));
        self.directories.extend(other.directories);
    }

    /// The working folder of calls, if every request has the same one, within the project.
    pub(crate) fn directory(&self) -> Option<&str> {
        let only = self.directories.first().filter(|_| self.directories.len() == 1);
        only.map(String::as_str).filter(|it| !it.starts_with('/'))
    }

    pub(crate) fn has_relative_paths(&self) -> bool {
        !self.relative.is_empty()
    }

    pub(crate) fn touches(&self) -> BTreeMap<String, Touch> {
        let mut all = self.touches.clone();
        for (path, touch) in &self.relative {
            if let Some(path) = normalized(path, self.directory()) {
                all.entry(path).or_default().absorb(touch.clone());
            }
        }
        all
    }
}
