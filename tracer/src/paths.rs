//! Takes the project's location out of what is recorded.

use crate::model::{ROOT_MARK, Text};
use memchr::memmem::Finder;

/// The project's root as PHP sees it.
pub struct ProjectRoot {
    path: Text,
    /// Of the root and its aliases, the longest first.
    finders: Vec<Finder<'static>>,
}

impl ProjectRoot {
    pub fn new(path: &[u8]) -> Self {
        Self::with_aliases(path, &[])
    }

    /// For code that is replayed, and so believes that it lies at one of the `aliases`.
    pub fn with_aliases(path: &[u8], aliases: &[Text]) -> Self {
        let path = path.strip_suffix(b"/").unwrap_or(path).to_vec();
        let mut all = Vec::from_iter(aliases.iter().chain([&path]));
        all.sort_by_key(|it| std::cmp::Reverse(it.len()));
        Self { finders: all.into_iter().map(|it| Finder::new(it).into_owned()).collect(), path }
    }

    pub fn path(&self) -> &[u8] {
        &self.path
    }

    /// A file's path relative to the root, or unchanged if it lies outside.
    pub fn relative(&self, file: &[u8]) -> Text {
        asis_shim::filter::relative(&self.path, file).unwrap_or(file).to_vec()
    }

    /// Puts [`ROOT_MARK`] wherever the root is a whole path, or the start of one, in `text`.
    pub fn mark(&self, text: &mut Text) {
        self.finders.iter().for_each(|root| Self::mark_one(root, text));
    }

    fn mark_one(root: &Finder, text: &mut Text) {
        let length = root.needle().len();
        // The root `/` has length 0: it would be found in every path, and moves nowhere.
        if length == 0 || text.len() < length {
            return;
        }
        let (mut marked, mut copied) = (Vec::new(), 0);
        for start in root.find_iter(text) {
            let neighbours = [text[..start].last(), text.get(start + length)];
            if !neighbours.into_iter().flatten().any(continues_name) {
                marked.extend_from_slice(&text[copied..start]);
                marked.extend_from_slice(ROOT_MARK);
                copied = start + length;
            }
        }
        if copied > 0 {
            marked.extend_from_slice(&text[copied..]);
            *text = marked;
        }
    }
}

fn continues_name(byte: &u8) -> bool {
    byte.is_ascii_alphanumeric() || !byte.is_ascii() || b"._-~+@".contains(byte)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// `text` after marking, with `#` for the mark.
    fn marked(root: &str, text: &str) -> String {
        let mut text = text.as_bytes().to_vec();
        ProjectRoot::new(root.as_bytes()).mark(&mut text);
        let mark = ROOT_MARK.escape_ascii().to_string();
        text.escape_ascii().to_string().replace(&mark, "#")
    }

    #[test]
    fn the_root_is_marked_only_as_a_whole_path_prefix() {
        for (text, expected) in [
            ("/app", "#"),
            ("/app/a.php and /app/b.php", "#/a.php and #/b.php"),
            ("file:///app/a", "file://#/a"),
            (".:/app:/usr/share", ".:#:/usr/share"),
            ("/app/app", "#/app"),
            ("/apple /app.bak /app-2", "/apple /app.bak /app-2"),
            ("/srv/app/a ./app http://host/app", "/srv/app/a ./app http://host/app"),
        ] {
            assert_eq!(marked("/app", text), expected);
        }
    }

    #[test]
    fn the_root_of_the_file_system_is_never_marked() {
        assert_eq!(marked("/", "/ /a.php"), "/ /a.php");
        assert_eq!(ProjectRoot::new(b"/").relative(b"/src/a.php"), b"src/a.php");
    }

    #[test]
    fn a_file_outside_the_root_keeps_its_absolute_path() {
        let root = ProjectRoot::new(b"/app");
        assert_eq!(root.relative(b"/app/src/a.php"), b"src/a.php");
        assert_eq!(root.relative(b"/apple/a.php"), b"/apple/a.php");
    }
}
