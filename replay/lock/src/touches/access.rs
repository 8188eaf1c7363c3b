//! What a recorded exchange does to files.

use asis_shim::Builtins;
use asis_shim::builtins::{Attribute, Permission, names_path};
use asis_tracer::model::{Call, Ending, Exchange, ExchangeKind, Node, ROOT_MARK, Root, Value};
use std::sync::LazyLock;

static BUILTINS: LazyLock<Builtins> = LazyLock::new(|| Builtins::load().expect("it is tested"));

pub struct Access<'a> {
    pub exchange: &'a Exchange,
    attributes: u32,
    /// Whether replay could let it run, given the right files.
    pub is_of_files: bool,
    /// Whether it may run while a cache is being made, whatever it is given.
    pub is_harmless: bool,
}

impl<'a> Access<'a> {
    pub fn of(exchange: &'a Exchange) -> Self {
        let is_builtin =
            !matches!(exchange.kind, ExchangeKind::Collaborator | ExchangeKind::Callback);
        let rules = &BUILTINS.find(&String::from_utf8_lossy(&exchange.name)).rules;
        let mut access = Self {
            exchange,
            attributes: rules[0].attributes,
            is_of_files: false,
            is_harmless: false,
        };
        let is_effect = exchange.kind == ExchangeKind::Effect;
        let reads = !is_effect && rules.iter().any(|it| it.permission == Permission::WhileLoading);
        if is_builtin && exchange.inner == 0 {
            access.is_of_files = reads || access.changes();
            access.is_harmless = rules.iter().all(|it| it.permission != Permission::Never);
        }
        access
    }

    pub fn has(&self, attribute: Attribute) -> bool {
        self.attributes & attribute as u32 != 0
    }

    pub fn changes(&self) -> bool {
        self.exchange.kind == ExchangeKind::Effect && self.has(Attribute::ChangesFile)
    }

    pub fn is_named(&self, builtin: &str) -> bool {
        self.exchange.name == builtin.as_bytes()
    }

    /// As the program spelled them, each with its parameter.
    pub fn paths(&self) -> impl Iterator<Item = (&'a [u8], &'a [u8])> + use<'a> {
        self.exchange.given.arguments.iter().filter_map(|it| match &it.value {
            Value::Text(path) if names_path(&it.name) => Some((&it.name[..], &path[..])),
            _ => None,
        })
    }

    pub fn lists(&self) -> bool {
        !self.changes() && self.paths().any(|(name, _)| matches!(name, b"directory" | b"pattern"))
    }

    pub fn result(&self) -> Option<&'a Value> {
        if let Ending::Return(value) = &self.exchange.outcome.ending { Some(value) } else { None }
    }

    /// The handles that it is given, and those that it brings into being.
    pub fn handles(&self) -> (Vec<i64>, Vec<i64>) {
        let numbers = |nodes: &[Node]| Vec::from_iter(nodes.iter().filter_map(Node::handle));
        let (mut given, mut made) =
            (numbers(&self.exchange.given.nodes), numbers(&self.exchange.outcome.nodes));
        if self.exchange.name.ends_with(b"::__construct") {
            made.append(&mut given);
        }
        made.retain(|it| !given.contains(it));
        (given, made)
    }
}

pub fn is_relative(path: &[u8]) -> bool {
    !path.starts_with(b"/")
        && !path.starts_with(ROOT_MARK)
        && !path.windows(3).any(|it| it == b"://")
}

/// Without dots, and from the project's root or absolute. `directory` is spelled the same way.
/// None for a URL, and for a path that climbs out of the root.
pub fn normalized(path: &[u8], directory: Option<&str>) -> Option<String> {
    let path = path.strip_prefix(b"file://").unwrap_or(path);
    let whole = match path.strip_prefix(ROOT_MARK) {
        Some(rest) => format!(".{}", str::from_utf8(rest).ok()?),
        None if is_relative(path) => format!("{}/{}", directory?, str::from_utf8(path).ok()?),
        None => str::from_utf8(path).ok().filter(|it| it.starts_with('/'))?.into(),
    };
    let mut parts = Vec::new();
    for part in whole.split('/').filter(|it| !matches!(*it, "" | ".")) {
        if part == ".." { _ = parts.pop()? } else { parts.push(part) }
    }
    let joined = [if whole.starts_with('/') { "/" } else { "" }, &parts.join("/")].concat();
    (!path.is_empty() && !joined.contains('\0'))
        .then(|| if joined.is_empty() { ".".into() } else { joined })
}

/// The folder in which a request started.
pub fn directory_of(call: &Call) -> Option<String> {
    call.given.state.iter().find_map(|state| match state {
        (Root::Php(name), Value::Text(path)) if name == b"directory" => normalized(path, None),
        _ => None,
    })
}

/// `.` for a file in the root.
pub fn parent(path: &str) -> &str {
    path.rsplit_once('/').map_or(".", |(folder, _)| folder)
}

pub fn lies_in(path: &str, folder: &str) -> bool {
    path.strip_prefix(folder).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_is_spelled_from_the_root_or_not_at_all() {
        let of = |path: &[u8]| normalized(path, Some("public"));
        assert_eq!(of(&[ROOT_MARK, b"/src/../views//a.tpl"].concat()).unwrap(), "views/a.tpl");
        assert_eq!(of(b"../.env").unwrap(), ".env");
        assert_eq!(of(ROOT_MARK).unwrap(), ".");
        assert_eq!(of(b"file:///etc/./hosts").unwrap(), "/etc/hosts");
        assert_eq!([of(b"../../x"), of(b"https://example.test/"), of(b"")], [None, None, None]);
        assert_eq!(normalized(b"a.txt", None), None);
    }
}
