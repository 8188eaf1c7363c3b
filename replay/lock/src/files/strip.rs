//! Takes off a tape what replay does for itself: reading the project's files, and making its caches.

use super::owners::{Owner, Owners};
use crate::touches::access::{Access, directory_of, is_relative, normalized, parent};
use asis_shim::builtins::Attribute;
use asis_tracer::model::{Call, Effect, ExchangeKind, FunctionKind, Key, Root, Value};
use std::borrow::Cow;
use std::collections::HashMap;

/// What becomes of an exchange. A greater one wins among those that share a stream.
#[derive(Clone, Copy, PartialEq, PartialOrd, Eq, Ord)]
enum Fate {
    Dropped,
    /// Dropped, unless the outcome depends on a folder's order.
    Listing,
    /// Dropped, unless it depends on a file's age or on what was read while a cache was made.
    Doubtful,
    Kept,
}

pub struct Stripping<'a> {
    call: &'a Call,
    fates: Vec<Fate>,
    /// Whether plain PHP would do something else than replay does in the place of what is dropped.
    needs_extension: bool,
    pub makes_cache: bool,
}

/// An exchange on the project's files or its caches.
struct Own {
    owner: Owner,
    /// The last file that it names, or that its stream is of.
    path: String,
    /// The first of the exchanges with which it shares streams.
    group: usize,
}

/// The numbers on the tape of the streams that the caller has, before or after the call.
fn shared_handles(call: &Call) -> impl Iterator<Item = i64> {
    let before = call.given.state.iter().map(|(root, held)| (root, held));
    let after = call.outcome.effects.iter().filter_map(|effect| match effect {
        Effect::Changed(root, held) => Some((root, held)),
        _ => None,
    });
    let ties = before.chain(after).filter_map(|state| match state {
        (Root::Handles, Value::Array(ties)) => Some(&ties.keys),
        _ => None,
    });
    ties.flatten().filter_map(|key| if let Key::Int(handle) = key { Some(*handle) } else { None })
}

/// Whose the files are that it names, if replay can reach them all without the tape.
fn by_paths(access: &Access, owners: &Owners, directory: Option<&str>) -> Option<(Owner, String)> {
    let mut found: Option<(Owner, String)> = None;
    for (_, path) in access.paths() {
        let path = normalized(path, directory)?;
        let owner = owners.of(&path);
        found.is_none_or(|(other, _)| other == owner).then_some(())?;
        found = Some((owner, path));
    }
    found.filter(|(owner, path)| match owner {
        Owner::World => false,
        Owner::Cache => true,
        Owner::Project => {
            let folder = if access.is_named("glob") { parent(path) } else { path };
            let varies = access.has(Attribute::TellsAccess)
                || (access.lists() && owners.holds_world(folder));
            !(path.starts_with('/') || access.changes() || varies)
        }
    })
}

impl<'a> Stripping<'a> {
    pub fn of(call: &'a Call, owners: &Owners) -> Self {
        let tape = Vec::from_iter(call.outcome.tape().map(Access::of));
        let directory = match call.function.kind {
            FunctionKind::Script => directory_of(call),
            _ => owners.directory().map(String::from),
        };
        let (mut owns, mut fates) = (Vec::<Option<Own>>::new(), vec![Fate::Dropped; tape.len()]);
        // By its number, the exchange that made each stream that is still the project's.
        let mut makers = HashMap::<i64, usize>::new();
        for (at, access) in tape.iter().enumerate() {
            let (given, made) = access.handles();
            let streams =
                Vec::from_iter(given.iter().filter_map(|it| owns[*makers.get(it)?].as_ref()));
            let own = match (&given[..], &streams[..]) {
                _ if !access.is_of_files => None,
                ([], _) => by_paths(access, owners, directory.as_deref())
                    .map(|(owner, path)| Own { owner, path, group: at }),
                ([_], [stream]) if stream.owner == Owner::Cache || !access.changes() => {
                    Some(Own { path: stream.path.clone(), ..**stream })
                }
                _ => None,
            };
            match &own {
                None => streams
                    .iter()
                    .map(|it| it.group)
                    .chain([at])
                    .for_each(|it| fates[it] = Fate::Kept),
                Some(own) if own.owner == Owner::Project && access.has(Attribute::TellsAge) => {
                    fates[own.group] = fates[own.group].max(Fate::Doubtful);
                }
                Some(own) if own.owner == Owner::Project && access.lists() => {
                    fates[own.group] = fates[own.group].max(Fate::Listing);
                }
                Some(_) => {}
            }
            for handle in made {
                makers.insert(handle, at);
            }
            owns.push(own);
        }
        for own in shared_handles(call).filter_map(|it| owns[*makers.get(&it)?].as_ref()) {
            fates[own.group] = Fate::Kept;
        }
        let mut needs_extension = false;
        for (at, own) in owns.iter().enumerate().filter_map(|(at, it)| Some((at, it.as_ref()?))) {
            fates[at] = fates[own.group];
            needs_extension |= own.owner == Owner::Cache
                || fates[at] != Fate::Dropped
                || tape[at].paths().any(|(_, path)| is_relative(path));
        }
        drop_making(&tape, &owns, &mut fates);
        let is_cached = |own: &Option<Own>| own.as_ref().is_some_and(|it| it.owner == Owner::Cache);
        let makes_cache =
            tape.iter().zip(&owns).any(|(access, own)| access.changes() && is_cached(own));
        Self { call, fates, needs_extension, makes_cache }
    }

    /// The call with ever more of its tape. Each says whether it needs the extension.
    pub fn forms(&self) -> impl Iterator<Item = (Cow<'a, Call>, bool)> {
        let more = [Fate::Doubtful, Fate::Listing].into_iter().filter(|it| self.fates.contains(it));
        [Fate::Kept]
            .into_iter()
            .chain(more)
            .map(|least| (self.keeping(least), self.needs_extension))
    }

    fn keeping(&self, least: Fate) -> Cow<'a, Call> {
        let stays = Vec::from_iter(self.fates.iter().map(|it| *it >= least));
        if !stays.contains(&false) {
            return Cow::Borrowed(self.call);
        }
        let (mut call, mut at) = (self.call.clone(), 0_usize);
        call.outcome.effects.retain_mut(|effect| {
            let Effect::Exchange(exchange) = effect else { return true };
            let inner = &stays[at.saturating_sub(exchange.inner as usize)..at];
            exchange.inner = inner.iter().filter(|it| **it).count() as u32;
            at += 1;
            stays[at - 1]
        });
        Cow::Owned(call)
    }
}

/// Drops the harmless calls from the first look for a cached file to the last step in writing it.
/// A replay that finds the file there does not make them.
fn drop_making(tape: &[Access], owns: &[Option<Own>], fates: &mut [Fate]) {
    let cached = owns.iter().enumerate().filter_map(|(at, it)| Some((at, it.as_ref()?)));
    let (mut first_looks, mut last_look) = (HashMap::new(), None);
    for (at, Own { path, .. }) in cached.filter(|(_, it)| it.owner == Owner::Cache) {
        let start = *first_looks
            .entry(path)
            .or_insert(last_look.filter(|_| tape[at].changes()).unwrap_or(at));
        if !tape[at].changes() {
            last_look = Some(at);
            continue;
        }
        // What it has set, such as the umask, it sets back just after.
        let is_undoing = |later: &&Access| {
            later.exchange.kind == ExchangeKind::Effect
                && later.is_harmless
                && tape[start..at].iter().any(|it| it.exchange.name == later.exchange.name)
        };
        let end = at + 1 + tape[at + 1..].iter().take_while(is_undoing).count();
        for within in (start..end).filter(|it| owns[*it].is_none()) {
            let (access, (given, made)) = (&tape[within], tape[within].handles());
            fates[within] = match access.exchange.kind {
                _ if !given.is_empty() || !made.is_empty() || access.exchange.inner > 0 => continue,
                ExchangeKind::Effect if access.is_harmless => Fate::Dropped,
                ExchangeKind::Read if access.is_harmless => Fate::Doubtful,
                _ => continue,
            };
        }
    }
}
