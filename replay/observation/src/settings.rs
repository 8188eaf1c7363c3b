//! The kinds of ini setting that an observation may hold.

use crate::{Group, Observation, Value};

/// Built-ins read these without being given them. An observation keeps those that were not as
/// usual, since an edit may come to depend on them. The extension's `c/state/settings.c` copies them.
pub(crate) const AMBIENT: [&str; 10] = [
    "date.timezone",
    "precision",
    "serialize_precision",
    "default_charset",
    "arg_separator.output",
    "bcmath.scale",
    "mbstring.language",
    "intl.use_exceptions",
    "intl.error_level",
    "pcre.backtrack_limit",
];

/// Replayed code only believes that it has these, which takes the extension. The suite's
/// `Settings.php` has the same lists.
const PRETENDED: [&str; 5] =
    ["memory_limit", "max_execution_time", "open_basedir", "error_log", "log_errors"];
const PRETENDED_EXTENSIONS: [&str; 4] = ["zlib", "session", "xdebug", "opcache"];

/// The others are categories of the locale, and what a function such as `mb_internal_encoding()` holds.
pub(crate) fn is_ambient(name: &str) -> bool {
    AMBIENT.contains(&name) || name.starts_with("LC_") || name.ends_with("()")
}

pub(crate) fn is_pretended(name: &str) -> bool {
    PRETENDED.contains(&name)
        || name.split_once('.').is_some_and(|it| PRETENDED_EXTENSIONS.contains(&it.0))
}

impl Observation {
    /// Its settings, if they are all of its state and all ambient.
    pub fn ambient_state(&self) -> Option<&Value> {
        let [(Group::Settings, settings)] = Vec::from_iter(self.given.state.groups())[..] else {
            return None;
        };
        settings.as_map()?.keys().all(|name| is_ambient(name.as_str())).then_some(settings)
    }
}
