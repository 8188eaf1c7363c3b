//! Which observations hold what no rule can find, and so are sealed whatever has been found in them.

use asis_observation::{Exchange, ExchangeKind, Group, Observation, ROOT, Value};
use asis_shim::Builtins;
use asis_source::git::Repository;
use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

/// Domains of the table of built-ins whose answers may hold anything.
const SERVERS: [&str; 5] = ["database", "caches", "network", "mail", "processes"];
const FILES: [&str; 4] = ["files", "streams", "compression", "images"];

/// So many draws may spell a token, which can then be rebuilt from the tape.
const SECURE_DRAWS: usize = 6;
const ANY_DRAWS: usize = 12;

/// A story with more is much of a run, and holds what that read.
const FEW_STEPS: usize = 10;

pub struct Exposure {
    root: PathBuf,
    /// Those that git does not ignore, if it knows the project.
    files: OnceLock<Option<HashSet<String>>>,
    /// What a driver has read is on no story's tape, and may be in the arguments of any.
    has_driver_read_world: bool,
    /// Some run has read a file that replay takes from the checkout, and that may not be committed.
    has_read_uncommitted: bool,
}

/// Whether single random draws on its tape may spell a token.
pub fn spells_token(observation: &Observation) -> bool {
    let is_draw = |it: &&Exchange| {
        let is_small = it.outcome.output().as_text().is_none_or(|it| it.bytes().len() < 12);
        let domain = || Builtins::shared().find(it.callee.as_str()).domain;
        it.kind == ExchangeKind::Effect && is_small && domain() == "random"
    };
    let draws =
        Vec::from_iter(observation.exchanges().filter(is_draw).map(|it| it.callee.as_str()));
    let secure = draws.iter().filter(|it| it.starts_with("random_") || it.starts_with("openssl_"));
    draws.len() >= ANY_DRAWS || secure.count() >= SECURE_DRAWS
}

impl Exposure {
    pub fn new(root: &Path) -> Self {
        let (files, has_driver_read_world, has_read_uncommitted) = Default::default();
        Self { root: root.into(), files, has_driver_read_world, has_read_uncommitted }
    }

    /// For a file of the project's that was read. `path` starts at the root.
    pub fn learn_file(&mut self, path: &str) {
        self.has_read_uncommitted |= self.root.join(path).is_file() && !self.is_public(path);
    }

    /// For the recorded run of a driver. One outside the project may keep its data beside it.
    pub fn learn_driver(&mut self, run: &Observation) {
        let folder = Path::new(run.function()).parent().filter(|it| it.is_absolute());
        let is_beside = |it: &Exchange| {
            let path = it.given.arguments.values().next().and_then(Value::as_plain);
            folder.zip(path).is_some_and(|(folder, path)| Path::new(path).starts_with(folder))
        };
        self.has_driver_read_world |=
            run.exchanges().any(|it| !is_beside(it) && self.reads_world(it));
    }

    pub fn must_be_sealed(&self, observation: &Observation) -> bool {
        let reads_world =
            || self.has_read_uncommitted || observation.exchanges().any(|it| self.reads_world(it));
        let files =
            observation.given.state.map(Group::Files).into_iter().flat_map(|it| it.values());
        let is_long = observation.steps.len() > FEW_STEPS;
        observation.is_web_request()
            || files.filter_map(Value::as_text).count() > 0
            || ((observation.is_request() || is_long) && reads_world())
            || (is_long && self.has_driver_read_world)
            || spells_token(observation)
            || observation.has_workings_of_hash()
    }

    fn reads_world(&self, Exchange { callee, given, outcome, .. }: &Exchange) -> bool {
        let domain = Builtins::shared().find(callee.as_str()).domain;
        let is_content = !matches!(
            outcome.output(),
            Value::Null | Value::Bool(_) | Value::Int(_) | Value::Float(_)
        );
        let is_read = is_content || !outcome.printed.is_empty();
        let mode = given.arguments.get("mode").and_then(Value::as_plain);
        let is_written = mode.is_some_and(|it| !it.contains(['r', '+']));
        let path = given.arguments.values().next().and_then(Value::as_text).map(|it| it.as_str());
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
        let path = path.strip_prefix(ROOT).map_or(path, |it| it.trim_start_matches('/'));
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
