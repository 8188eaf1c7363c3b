//! Renames, and the names that come of them.

use serde::Serialize;
use std::cell::RefCell;
use std::collections::{BTreeSet, HashMap};
use std::str::FromStr;

const ANONYMOUS: &str = "class@anonymous(";

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum What {
    File,
    Namespace,
    Class,
    /// Or a method.
    Function,
    Case,
    /// Or a static variable, which belongs to its function as a property does to its class.
    Property,
    /// Of one function: their names and order.
    Parameters,
}

/// `from` is all in the old names, and `to` all in today's.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Rename {
    #[serde(rename = "kind")]
    pub what: What,
    pub from: String,
    pub to: String,
}

/// `OLD=NEW` from the command line, as each kind of thing that it may name.
#[derive(Clone, Debug)]
pub struct Given(pub(super) Vec<Rename>);

impl FromStr for Given {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let name =
            |it: &'_ str| it.trim().trim_start_matches('\\').trim_end_matches("()").to_owned();
        let (from, to) = (text.split_once('=').map(|(from, to)| (name(from), name(to))))
            .filter(|(from, to)| !from.is_empty() && !to.is_empty() && !to.contains('='))
            .ok_or(r"expected OLD=NEW, such as 'Cart=Basket' or 'Cart::$items=Basket::$lines'")?;
        let kinds: &[What] = match &from {
            _ if from.ends_with('\\') != to.ends_with('\\') => {
                return Err(r"end both namespaces with a backslash, as in 'Old\=New\'");
            }
            _ if from.contains("::$") != to.contains("::$") => {
                return Err("give both properties with their class, as in 'Cart::$a=Cart::$b'");
            }
            it if it.ends_with('\\') => &[What::Namespace],
            it if it.contains("::$") => &[What::Property],
            it if it.contains("::") => &[What::Function, What::Case],
            it if it.contains(['.', '/']) => &[What::File],
            _ => &[What::Class, What::Function],
        };
        let rename = |what: &What| Rename { what: *what, from: from.clone(), to: to.clone() };
        Ok(Self(kinds.iter().map(rename).collect()))
    }
}

/// The class, if any, and the member.
pub fn split(name: &str) -> (Option<&str>, &str) {
    let parts = name.rsplit_once("::").filter(|(_, member)| !member.contains(')'));
    parts.map_or((None, name), |(class, member)| (Some(class), member))
}

/// Each method gives the new name, which may be the old one, and notes the renames that it used.
#[derive(Default)]
pub struct Mapping {
    pub renames: Vec<Rename>,
    /// Those among them that are no guesses.
    pub evident: Vec<Rename>,
    /// Today's classes, each with its parents and traits.
    pub lineages: HashMap<String, Vec<String>>,
    pub used: RefCell<BTreeSet<usize>>,
    /// Every class that has been asked for, by its new name.
    pub met: RefCell<BTreeSet<String>>,
}

impl Mapping {
    fn find(&self, what: What, fits: impl Fn(&Rename) -> bool) -> Option<&Rename> {
        let index = self.renames.iter().position(|it| it.what == what && fits(it))?;
        self.used.borrow_mut().insert(index);
        Some(&self.renames[index])
    }

    /// PHP ignores case in the names of classes and functions.
    pub fn exact(&self, what: What, name: &str) -> Option<String> {
        let minds_case = !matches!(what, What::Class | What::Function);
        let fits =
            |it: &Rename| it.from == name || (!minds_case && it.from.eq_ignore_ascii_case(name));
        self.find(what, fits).map(|it| it.to.clone())
    }

    fn in_namespace(&self, name: &str) -> String {
        let holds = |it: &Rename| {
            name.get(..it.from.len()).is_some_and(|start| it.from.eq_ignore_ascii_case(start))
        };
        let found = self.find(What::Namespace, holds);
        found.map_or(name.into(), |it| format!("{}{}", it.to, &name[it.from.len()..]))
    }

    pub fn class(&self, name: &str) -> String {
        if let Some(place) = name.strip_prefix(ANONYMOUS).and_then(|it| it.strip_suffix(')')) {
            return format!("{ANONYMOUS}{})", self.place(place));
        }
        let new = self.exact(What::Class, name).unwrap_or_else(|| self.in_namespace(name));
        self.met.borrow_mut().insert(new.clone());
        new
    }

    /// A member of today's `class`, or of one that it inherits from.
    pub fn member(&self, what: What, class: &str, member: &str) -> String {
        let lineage = self.lineages.get(class).into_iter().flatten().map(String::as_str);
        let found = [class].into_iter().chain(lineage).find_map(|owner| {
            self.find(what, |it| {
                split(&it.from).1 == member
                    && split(&it.to).0.is_some_and(|it| it.eq_ignore_ascii_case(owner))
            })
        });
        found.map_or(member, |it| split(&it.to).1).into()
    }

    fn qualified(&self, what: What, name: &str, owner: fn(&Self, &str) -> String) -> String {
        let exact = self.exact(what, name);
        let (Some(class), member) = split(name) else {
            return exact.unwrap_or_else(|| self.in_namespace(name));
        };
        let class = owner(self, class);
        exact.unwrap_or_else(|| format!("{class}::{}", self.member(what, &class, member)))
    }

    pub fn function(&self, name: &str) -> String {
        self.qualified(What::Function, name, Self::class)
    }

    pub fn case(&self, name: &str) -> String {
        self.qualified(What::Case, name, Self::class)
    }

    /// `Class::$name`
    pub fn static_property(&self, name: &str) -> String {
        self.qualified(What::Property, name, Self::class)
    }

    /// `function::$name`
    pub fn static_variable(&self, name: &str) -> String {
        self.qualified(What::Property, name, Self::function)
    }

    /// The key of a property in an object of today's `class`.
    pub fn property(&self, class: &str, key: &str) -> String {
        let name = |class: &str, name: &str| {
            self.member(What::Property, class, &format!("${name}"))
                .trim_start_matches('$')
                .to_owned()
        };
        match split(key) {
            _ if key.starts_with(['$', '@']) => key.into(),
            (Some(parent), shadowed) => {
                let parent = self.class(parent);
                format!("{parent}::{}", name(&parent, shadowed))
            }
            (None, _) => name(class, key),
        }
    }

    pub fn file(&self, path: &str) -> String {
        self.exact(What::File, path).unwrap_or(path.into())
    }

    /// Where a closure or an anonymous class is declared: `OWNER#N`, or `function(...)`.
    pub fn place(&self, label: &str) -> String {
        let end = label.strip_suffix("(...)").map(str::len).or(label.rfind('#'));
        let (owner, end) = label.split_at(end.unwrap_or(label.len()));
        match owner.strip_prefix("%{root}/") {
            Some(path) => format!("%{{root}}/{}{end}", self.file(path)),
            None => self.function(owner) + end,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn renames_reach_members_heirs_and_the_places_of_closures() {
        let given = [r"\cart=Basket", "Cart::add=Basket::put", "Cart::$a=Basket::$b", r"Old\=New\"];
        let mapping = Mapping {
            renames: given.iter().flat_map(|it| it.parse::<Given>().unwrap().0).collect(),
            lineages: [("Heir".into(), vec!["Basket".into()])].into(),
            ..Mapping::default()
        };
        assert_eq!(mapping.function("Cart::total"), "Basket::total");
        assert_eq!(mapping.function("Heir::add"), "Heir::put");
        assert_eq!(mapping.function(r"Old\fee"), r"New\fee");
        assert_eq!([mapping.property("Heir", "a"), mapping.property("Other", "a")], ["b", "a"]);
        assert_eq!(mapping.static_variable("Cart::add::$n"), "Basket::put::$n");
        assert_eq!(
            mapping.place("class@anonymous(Cart::add#1)::run#2"),
            "class@anonymous(Basket::put#1)::run#2"
        );
        assert!(["a", "=b", r"A\=B", "A::$b=c"].iter().all(|it| it.parse::<Given>().is_err()));
    }
}
