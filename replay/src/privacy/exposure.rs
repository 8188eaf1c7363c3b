//! Which observations hold what no rule can find, and so are sealed whatever has been found in them.

use crate::fixture::{Entry, text};
use crate::git::Repository;
use asis_shim::Builtins;
use serde_json::Value;
use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::{LazyLock, OnceLock};

static BUILTINS: LazyLock<Builtins> = LazyLock::new(|| Builtins::load().expect("it is tested"));

/// Domains of the table of built-ins whose answers may hold anything.
const SERVERS: [&str; 4] = ["database", "network", "mail", "processes"];
const FILES: [&str; 4] = ["files", "streams", "compression", "images"];

/// So many draws may spell a token, which can then be rebuilt from the tape.
const SECURE_DRAWS: usize = 6;
const ANY_DRAWS: usize = 12;

pub struct Exposure {
    root: PathBuf,
    /// Those that git does not ignore, if it knows the project.
    files: OnceLock<Option<HashSet<String>>>,
}

fn callee(exchange: &Value) -> &str {
    exchange.as_object().and_then(|it| text::of(it.values().next()?)).unwrap_or_default()
}

/// Whether single random draws on its tape may spell a token.
pub fn spells_token(entry: &Entry) -> bool {
    let is_draw = |it: &&Value| {
        let is_small = it.get("output").and_then(text::bytes).is_none_or(|it| it.len() < 12);
        it.get("effect").is_some() && is_small && BUILTINS.find(callee(it)).domain == "random"
    };
    let draws = Vec::from_iter(entry.tape().iter().filter(is_draw).map(callee));
    let secure = draws.iter().filter(|it| it.starts_with("random_") || it.starts_with("openssl_"));
    draws.len() >= ANY_DRAWS || secure.count() >= SECURE_DRAWS
}

impl Exposure {
    pub fn new(root: &Path) -> Self {
        Self { root: root.into(), files: OnceLock::new() }
    }

    pub fn must_be_sealed(&self, entry: &Entry) -> bool {
        let is_web = entry.get("sapi").is_some_and(|it| it != "cli");
        let reads_world = || entry.tape().iter().any(|it| self.reads_world(it));
        is_web || (entry.is_request() && reads_world()) || spells_token(entry)
    }

    fn reads_world(&self, exchange: &Value) -> bool {
        let domain = BUILTINS.find(callee(exchange)).domain;
        let is_content = |it: &Value| !it.is_boolean() && !it.is_number();
        let is_read =
            exchange.get("output").is_some_and(is_content) || exchange.get("printed").is_some();
        let is_written =
            exchange["input"]["mode"].as_str().is_some_and(|it| !it.contains(['r', '+']));
        let path = exchange.get("input").and_then(|it| text::of(it.as_object()?.values().next()?));
        SERVERS.contains(&domain)
            || (FILES.contains(&domain)
                && is_read
                && !is_written
                && path.is_some_and(|it| !self.is_public(it)))
    }

    /// Whether anyone who has the repository has this file too.
    fn is_public(&self, path: &str) -> bool {
        if path.starts_with("php://") {
            return path != "php://stdin";
        }
        let path = path.strip_prefix(text::ROOT).map_or(path, |it| it.trim_start_matches('/'));
        let Ok(real) = self.root.join(path).canonicalize() else { return false };
        let Ok(within) = real.strip_prefix(&self.root) else { return false };
        let list = || Some(Repository::open(&self.root).ok()?.files().ok()?.into_iter().collect());
        real.is_dir()
            || match self.files.get_or_init(list) {
                Some(files) => files.contains(&*within.to_string_lossy()),
                None => within.iter().all(|part| !part.as_encoded_bytes().starts_with(b".")),
            }
    }
}
