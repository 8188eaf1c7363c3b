//! Which files a recording traces.

use super::{Config, FILE_NAME, STATE_FOLDER};
use crate::exit::usage;
use crate::terminal;
use anyhow::Result;
use asis_shim::filter::Filter;
use asis_shim::session::Settings;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use walkdir::{DirEntry, WalkDir};

/// How deep links are looked for. A site's uploads, further down, may be millions of files.
const LINK_DEPTH: usize = 3;

/// Refuses what [`Filter`] would silently take as part of a name.
pub fn parse_glob(glob: &str) -> Result<String, String> {
    let fault = if glob.is_empty() {
        "is empty"
    } else if glob.contains(['{', '}', '[', ']']) {
        "has {} or [], but a glob knows only *, ** and ?; give each alternative on its own"
    } else if glob.starts_with('!') {
        "starts with !; list it under `exclude` instead"
    } else if glob.contains('\\') {
        "has a backslash; globs match paths, with / between folders"
    } else if glob.split('/').any(|part| part == "..") {
        "has `..`; start from the project's root, or give an absolute path"
    } else {
        return Ok(glob.to_owned());
    };
    Err(format!("the glob `{glob}` {fault}"))
}

/// A file's extension, if it is one that PHP files have.
pub fn php_extension(path: &Path) -> Option<&str> {
    path.extension()?.to_str().filter(|found| ["php", "inc", "phtml"].contains(found))
}

/// The folders that a glob spells out, and what follows them.
fn split_at_wildcard(glob: &str) -> (PathBuf, PathBuf) {
    let is_literal = |part: &&std::ffi::OsStr| !part.to_string_lossy().contains(['*', '?']);
    let parts = Path::new(glob).iter();
    (parts.clone().take_while(is_literal).collect(), parts.skip_while(is_literal).collect())
}

impl Config {
    /// The filter that these flags make of the keys. It is an error if it admits no file.
    pub fn filter(&self, include: &[String], exclude: &[String]) -> Result<Filter> {
        let filter = self.globs(include, exclude);
        self.check(&filter)?.iter().for_each(terminal::warn);
        Ok(filter)
    }

    /// As [`Config::filter`], without a look at the files.
    pub fn globs(&self, include: &[String], exclude: &[String]) -> Filter {
        let include = if include.is_empty() { &self.include } else { include };
        let vendor = (!include.iter().any(|glob| self.points_into_vendor(glob)))
            .then(|| self.composer.vendor.clone());
        let include = include.iter().map(|glob| self.through_links(glob)).collect();
        let mut exclude = match (exclude, &self.exclude) {
            ([], Some(key)) => key.clone(),
            (flags, _) => flags.iter().cloned().chain(vendor).collect(),
        };
        let out = self.out.strip_prefix(&self.root).unwrap_or(&self.out);
        exclude.extend([out.to_string_lossy().into_owned(), STATE_FOLDER.into()]);
        exclude.extend(self.files.caches.iter().cloned());
        Filter { include, exclude }
    }

    /// What the extension is told, for a recording without a budget.
    pub fn session(&self, filter: Filter) -> Settings {
        let (root, secret_names) = (self.root.as_os_str().as_bytes().to_vec(), self.secret_names());
        Settings { root, filter, limits: self.record, secret_names, overhead: None }
    }

    /// The PHP files that a recording traces, as paths from the root. Hidden folders are passed over.
    pub fn sources(&self) -> Vec<String> {
        let filter = self.globs(&[], &[]);
        let unexcluded = Filter { include: vec!["/".into()], ..filter.clone() };
        let is_open = |entry: &DirEntry| {
            let is_hidden = entry.depth() > 0 && entry.file_name().as_bytes().starts_with(b".");
            !is_hidden && self.admits(&unexcluded, entry.path())
        };
        let entries =
            WalkDir::new(&self.root).sort_by_file_name().into_iter().filter_entry(is_open);
        let files = entries.flatten().filter(|entry| entry.file_type().is_file());
        let paths = files.map(DirEntry::into_path);
        let paths =
            paths.filter(|path| php_extension(path).is_some() && self.admits(&filter, path));
        paths
            .filter_map(|path| Some(path.strip_prefix(&self.root).ok()?.to_str()?.into()))
            .collect()
    }

    pub fn admits(&self, filter: &Filter, path: &Path) -> bool {
        filter.admits(self.root.as_os_str().as_bytes(), path.as_os_str().as_bytes())
    }

    /// PHP names files with links resolved, so a glob that leads through a link must too.
    fn through_links(&self, glob: &str) -> String {
        let (start, rest) = split_at_wildcard(glob);
        let start = self.root.join(start);
        match start.canonicalize() {
            Ok(real) if real != start => {
                let real = real.iter().chain(&rest).collect::<PathBuf>();
                let inside = real.strip_prefix(&self.root).map(|it| Path::new(".").join(it));
                inside.as_ref().unwrap_or(&real).to_string_lossy().into_owned()
            }
            _ => glob.to_owned(),
        }
    }

    /// A warning for each linked folder whose PHP files `filter` seems to admit, but PHP knows
    /// by a path that it does not.
    fn untraced_links(&self, filter: &Filter) -> Vec<String> {
        let unexcluded = Filter { include: vec!["/".into()], ..filter.clone() };
        let entries = WalkDir::new(&self.root).max_depth(LINK_DEPTH).sort_by_file_name();
        let entries = entries.into_iter().filter_entry(|it| self.admits(&unexcluded, it.path()));
        let is_missed = |file: DirEntry| {
            php_extension(file.path()).is_some()
                && self.admits(filter, file.path())
                && file.path().canonicalize().is_ok_and(|real| {
                    self.admits(&unexcluded, &real) && !self.admits(filter, &real)
                })
        };
        let links = entries.flatten().filter(|it| it.path_is_symlink() && it.path().is_dir());
        let files = |link: &DirEntry| WalkDir::new(link.path()).max_depth(LINK_DEPTH).into_iter();
        let links = links.filter(|link| files(link).flatten().any(is_missed));
        let others = if filter.include.is_empty() { "--include . " } else { "" };
        let warning = |link: DirEntry| {
            let link = link.path().strip_prefix(&self.root).unwrap_or(link.path()).display();
            format!(
                "{link} is a link, and the PHP files behind it are not traced. \
                 To trace them too, add {others}--include {link}"
            )
        };
        links.map(warning).collect()
    }

    fn points_into_vendor(&self, glob: &str) -> bool {
        self.root.join(glob).starts_with(self.root.join(&self.composer.vendor))
    }

    /// Gives a warning for each glob that admits no file, or an error if none admits any.
    pub fn check(&self, filter: &Filter) -> Result<Vec<String>> {
        let everything = ["**".to_owned()];
        let globs = if filter.include.is_empty() { &everything } else { &filter.include[..] };
        let idle: Vec<&str> =
            globs.iter().map(String::as_str).filter(|glob| !self.finds(glob, filter)).collect();
        if idle.len() == globs.len() {
            return Err(usage(format!(
                "no file to trace: nothing in {} matches `{}` outside `{}`. Globs start at that \
                 folder; correct --include and --exclude, or those keys in {FILE_NAME}",
                self.root.display(),
                idle.join("`, `"),
                filter.exclude.join("`, `"),
            )));
        }
        let warnings = idle.iter().map(|glob| format!("`{glob}` adds no file to trace"));
        Ok(warnings.chain(self.untraced_links(filter)).collect())
    }

    /// Whether `glob` matches a file that `filter` does not exclude.
    fn finds(&self, glob: &str, filter: &Filter) -> bool {
        let start = self.root.join(split_at_wildcard(glob).0);
        let Ok(start) = start.canonicalize() else { return false };
        let only = |include: &str| Filter { include: vec![include.into()], ..filter.clone() };
        let (unexcluded, wanted) = (only("/"), only(glob));
        let admits = |filter: &Filter, path: &Path| self.admits(filter, path);
        let entries = WalkDir::new(start).into_iter();
        let entries = entries.filter_entry(|entry| admits(&unexcluded, entry.path())).flatten();
        entries.filter(|entry| entry.file_type().is_file()).any(|file| admits(&wanted, file.path()))
    }
}
