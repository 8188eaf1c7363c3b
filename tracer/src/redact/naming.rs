//! The names under which values are held, and what an entry inherits from the name of its holder.

use asis_shim::secrecy::{Names, Secrecy};
use std::cell::RefCell;
use std::sync::Arc;

/// The entries of `$credentials` that are no secrets.
const BESIDE_SECRETS: &[&str] =
    &["user", "login", "mail", "host", "port", "name", "type", "driver", "region", "id", "base"];
const INHERITED: &str = "entry of";
const REMEMBERED: usize = 1 << 18;

#[derive(Clone, Debug)]
pub struct Named {
    /// Such as `parameter` or `constant`.
    pub holder: &'static str,
    pub name: Vec<u8>,
    pub secrecy: Secrecy,
}

pub type Name = Option<Arc<Named>>;

impl Named {
    pub fn about(&self) -> Vec<u8> {
        [self.holder.as_bytes(), b" ", &self.name].concat()
    }

    /// Most entries of a table under a secret's name describe that secret, as a schema does.
    fn inherited_by(&self, holder: &str, key: &[u8]) -> Self {
        // An object under `application-passwords` is one thing, not a table of passwords.
        let is_plural = holder == "key" && matches!(self.name.last(), Some(b's' | b'S'));
        let holds_it = || {
            matches!(key, b"value" | b"plain" | b"first" | b"second" | b"new" | b"old")
                || (is_plural && !mentions(key, BESIDE_SECRETS))
        };
        let secrecy = match self.secrecy {
            Secrecy::Marked => Secrecy::Marked,
            secrecy if self.holder != INHERITED && holds_it() => secrecy,
            secrecy => secrecy.min(Secrecy::Possible),
        };
        Self { holder: INHERITED, name: self.name.clone(), secrecy }
    }
}

pub fn mentions(name: &[u8], words: &[&str]) -> bool {
    words
        .iter()
        .any(|word| name.windows(word.len()).any(|it| it.eq_ignore_ascii_case(word.as_bytes())))
}

pub fn stronger(first: Name, second: Name) -> Name {
    second.into_iter().chain(first).max_by_key(|named| named.secrecy)
}

/// Judges each name once.
pub struct Naming {
    names: Names,
    verdicts: RefCell<foldhash::HashMap<Vec<u8>, Option<Secrecy>>>,
}

impl Naming {
    pub fn new(names: &Names) -> Self {
        Self { names: names.clone(), verdicts: RefCell::default() }
    }

    pub fn judge(&self, name: &[u8]) -> Option<Secrecy> {
        let mut verdicts = self.verdicts.borrow_mut();
        if let Some(&verdict) = verdicts.get(name) {
            return verdict;
        }
        let verdict = self.names.judge(name);
        if name.len() <= 80 && verdicts.len() < REMEMBERED {
            verdicts.insert(name.into(), verdict);
        }
        verdict
    }

    /// The name of the entry `key` within what `outer` names.
    pub fn within(&self, outer: &Name, holder: &'static str, key: &[u8]) -> Name {
        let own =
            self.judge(key).map(|secrecy| Arc::new(Named { holder, name: key.into(), secrecy }));
        let outer = outer.as_ref().filter(|_| !self.names.is_exempt(key));
        stronger(own, outer.map(|outer| Arc::new(outer.inherited_by(holder, key))))
    }

    /// A name that stands beside a value, as in `set('password', …)`, rather than over it.
    pub fn suggested(
        &self,
        holder: &'static str,
        name: &[u8],
        is_binding: impl Fn() -> bool,
    ) -> Name {
        let is_name = name.iter().all(|it| it.is_ascii_alphanumeric() || b"_-.:".contains(it));
        let secrecy = match is_name.then(|| self.judge(name))?? {
            Secrecy::Sure | Secrecy::Likely if !is_binding() => Secrecy::Possible,
            secrecy => secrecy,
        };
        Some(Arc::new(Named { holder, name: name.into(), secrecy }))
    }
}
