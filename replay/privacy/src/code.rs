//! What the project's own files say: the secrets that they hold, and the words that they use.

use asis_tracer::parallel;
use asis_tracer::redact::{self, Doubts, Key, Masker, Matcher, Policy, Secrets};
use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, OnceLock};
use walkdir::{DirEntry, WalkDir};
use xxhash_rust::xxh3::xxh3_64;

const CODE: [&str; 8] = ["php", "inc", "phtml", "module", "install", "twig", "tpl", "html"];
const SETTINGS: [&str; 8] = ["ini", "env", "conf", "cfg", "yml", "yaml", "neon", "toml"];

/// These hold what a site has gathered, or made-up people, so their words are no part of the code.
const DATA_FOLDERS: [&str; 10] =
    ["cache", "data", "faker", "fakerphp", "storage", "test", "tests", "tmp", "uploads", "var"];

/// A larger file is data.
const MOST_BYTES: u64 = 2 << 20;

pub struct Code {
    secrets: Mutex<Secrets>,
    matcher: OnceLock<Matcher>,
    /// Blots out secrets and personal data.
    pub masker: Masker,
    /// The same for secrets alone.
    pub masker_of_secrets: Masker,
    /// The files whose words anyone who has the code can read.
    open_files: Vec<PathBuf>,
    words: OnceLock<HashSet<u64>>,
}

fn has_extension(path: &Path, among: &[&str]) -> bool {
    path.extension().is_some_and(|own| among.iter().any(|it| own.eq_ignore_ascii_case(it)))
}

/// A password in a file of settings is no word, though nothing may name it.
fn digest(word: &[u8]) -> Option<u64> {
    let is_plain = word.iter().all(u8::is_ascii_alphabetic) && !redact::is_random(word);
    (word.len() <= 6 || is_plain).then(|| xxh3_64(&word.to_ascii_lowercase()))
}

impl Code {
    /// A file that cannot be read gives nothing away to replayed code either.
    pub fn read(root: &Path, suite: &Path, php: Option<&Path>, policy: &Policy) -> Self {
        let is_own = |it: &DirEntry| {
            let name = it.file_name().as_encoded_bytes();
            let is_foreign =
                name.starts_with(b".") || name == b"node_modules" || it.path() == suite;
            it.depth() == 0 || !(is_foreign && it.file_type().is_dir())
        };
        let is_read = |it: &DirEntry| {
            let is_settings = it.file_name().as_encoded_bytes().starts_with(b".env");
            (is_settings || has_extension(it.path(), &CODE) || has_extension(it.path(), &SETTINGS))
                && it.path().metadata().is_ok_and(|it| it.is_file() && it.len() <= MOST_BYTES)
        };
        let files = WalkDir::new(root).into_iter().filter_entry(is_own).flatten().filter(is_read);
        let mut files = Vec::from_iter(files.map(DirEntry::into_path));

        let learn = |files: &[PathBuf]| {
            let (mut secrets, mut doubts) = (Secrets::new(policy.clone()), Doubts::default());
            let sources = files.iter().flat_map(std::fs::read);
            sources.for_each(|source| secrets.learn_source(&source, &mut doubts));
            Ok::<_, anyhow::Error>((secrets, doubts))
        };
        let parts = files.chunks(files.len() / parallel::cores() + 1).collect();
        let (mut secrets, mut doubts) = (Secrets::new(policy.clone()), Doubts::default());
        for (found, doubted) in parallel::map(parts, learn).into_iter().flatten() {
            secrets.absorb(&found);
            doubts.absorb(doubted);
        }
        secrets.settle(doubts, files.iter().flat_map(std::fs::read));
        for (name, value) in std::env::vars_os() {
            secrets.learn_variable(name.as_encoded_bytes(), value.as_encoded_bytes());
        }

        let is_data =
            |part: &std::ffi::OsStr| DATA_FOLDERS.iter().any(|it| part.eq_ignore_ascii_case(it));
        files.retain(|it| {
            has_extension(it, &CODE) && !it.strip_prefix(root).unwrap_or(it).iter().any(is_data)
        });
        files.extend(php.map(PathBuf::from));
        let (matcher, words) = Default::default();
        let masker = Masker::new(policy.clone());
        let masker_of_secrets = Masker::new(Policy { personal: Vec::new(), ..policy.clone() });
        Self {
            secrets: secrets.into(),
            matcher,
            masker,
            masker_of_secrets,
            open_files: files,
            words,
        }
    }

    pub fn secrets(&self) -> Secrets {
        self.secrets.lock().expect("no thread panics while it holds the lock").clone()
    }

    /// For finding the secrets. Its stand-ins are never shown, so its key is no secret.
    pub fn matcher(&self) -> &Matcher {
        let key = || Key::from_phrase(&[0; Key::SHORTEST_PHRASE]).expect("it is long enough");
        self.matcher.get_or_init(|| self.secrets().into_matcher(&key()))
    }

    /// Whether the code, PHP or asis itself has this word.
    pub fn has_word(&self, word: &[u8]) -> bool {
        let words = self.words.get_or_init(|| {
            let own = asis_suite::support::files().into_iter().map(|(_, text)| text);
            let own = own.chain(asis_shim::Builtins::texts()).map(Vec::from);
            let mut words = HashSet::new();
            for text in self.open_files.iter().flat_map(std::fs::read).chain(own) {
                words.extend(text.split(|it| !it.is_ascii_alphanumeric()).filter_map(digest));
            }
            words
        });
        digest(word).is_some_and(|it| words.contains(&it))
    }
}
