//! Which source files are traced.

/// Globs over paths relative to the project's root. A glob that starts with `/` is absolute.
///
/// `*` and `?` stay within one folder and `**` spans any number of them. A glob that matches a
/// folder matches everything in it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Filter {
    /// Empty means the whole project.
    pub include: Vec<String>,
    pub exclude: Vec<String>,
}

/// How PHP ends the name of the file that `eval`ed code is said to lie in.
const EVALUATED: &[u8] = b" : eval()'d code";

impl Filter {
    /// Whether the file at the absolute `path` is traced.
    pub fn admits(&self, root: &[u8], path: &[u8]) -> bool {
        let inside = relative(root, path);
        let hits = |glob: &String| match glob.starts_with('/') {
            true => glob_matches(glob, path),
            false => inside.is_some_and(|inside| glob_matches(glob, inside)),
        };
        let included = match self.include.is_empty() {
            true => inside.is_some(),
            false => self.include.iter().any(hits),
        };
        included && !path.ends_with(EVALUATED) && !self.exclude.iter().any(hits)
    }
}

/// `path` without the leading `root`, or `None` if it lies elsewhere.
pub fn relative<'a>(root: &[u8], path: &'a [u8]) -> Option<&'a [u8]> {
    let root = root.strip_suffix(b"/").unwrap_or(root);
    path.strip_prefix(root)?.strip_prefix(b"/")
}

/// Whether `glob` matches `path` or one of the folders above it.
pub fn glob_matches(glob: &str, path: &[u8]) -> bool {
    fn parts(text: &[u8]) -> Vec<&[u8]> {
        let all = text.split(|&byte| byte == b'/');
        all.filter(|part| !matches!(part, [] | [b'.'])).collect()
    }
    let mut glob = parts(glob.as_bytes());
    glob.push(b"**");
    wildcard(&glob, &parts(path), |part| *part == b"**", |part, name| name_matches(part, name))
}

/// Whether `pattern`, with `*` and `?`, matches the whole of `name`.
pub fn name_matches(pattern: &[u8], name: &[u8]) -> bool {
    wildcard(pattern, name, |&byte| byte == b'*', |&wanted, &byte| wanted == b'?' || wanted == byte)
}

/// Matching in which a star takes any run of items. Only the last star ever needs to take more.
fn wildcard<T>(
    pattern: &[T],
    items: &[T],
    is_star: impl Fn(&T) -> bool,
    fits: impl Fn(&T, &T) -> bool,
) -> bool {
    let (mut at, mut item, mut retry) = (0, 0, None);
    while item < items.len() {
        match (pattern.get(at), retry) {
            (Some(part), _) if is_star(part) => {
                at += 1;
                retry = Some((at, item));
            }
            (Some(part), _) if fits(part, &items[item]) => (at, item) = (at + 1, item + 1),
            (_, Some((after_star, taken))) => {
                (at, item) = (after_star, taken + 1);
                retry = Some((at, item));
            }
            (_, None) => return false,
        }
    }
    pattern[at..].iter().all(is_star)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn globs_match_files_and_the_folders_above_them() {
        for (glob, path, expected) in [
            ("src/**", "src/a/b.php", true),
            ("./src/", "src/b.php", true),
            ("src", "src2/b.php", false),
            ("*.php", "src/b.php", false),
            ("**/*.php", "b.php", true),
            ("src/**/C?rt*.php", "src/a/b/CartItem.php", true),
            ("src/*/b.php", "src/a/a/b.php", false),
        ] {
            assert_eq!(glob_matches(glob, path.as_bytes()), expected, "{glob} on {path}");
        }
    }

    #[test]
    fn only_an_absolute_glob_reaches_outside_the_root() {
        let mut filter = Filter { include: vec![], exclude: vec!["vendor".into()] };
        assert!(filter.admits(b"/app", b"/app/a.php"));
        assert!(!filter.admits(b"/app", b"/app/vendor/a.php"));
        assert!(!filter.admits(b"/app", b"/apple/a.php"));
        filter.include.push("/apple/**".into());
        assert!(filter.admits(b"/app", b"/apple/a.php"));
    }
}
