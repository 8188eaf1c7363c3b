//! Reads the table in `builtins/`, which classes PHP's built-in functions and methods.

use crate::wire::ExchangeKind;
use std::collections::HashMap;

#[cfg(not(inside_php))]
const FILES: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/builtins.rs"));
#[cfg(inside_php)]
const FILES: &[(&str, &str)] = include!(env!("ASIS_BUILTINS"));

/// When a built-in may run. `c/core.h` repeats this, [`CONDITIONS`] and [`ATTRIBUTES`].
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(u8)]
pub enum Leave {
    Always,
    WhileLoading,
    /// While loading, and in a whole request.
    InRequests,
    Never,
}

/// [`Rule::kind`] of a built-in that is not taped, and of one that reads state which is.
const UNTAPED: u8 = 0;
const WATCHED: u8 = 7;

/// The word for each class, when its members may run and how they are taped.
const CLASSES: [(&str, Leave, u8); 15] = [
    ("pure", Leave::Always, UNTAPED),
    ("contained", Leave::Always, UNTAPED),
    ("watched", Leave::Always, WATCHED),
    ("hash", Leave::Always, ExchangeKind::Hash as u8),
    ("ambient", Leave::Always, ExchangeKind::Read as u8),
    ("adjusts", Leave::Always, ExchangeKind::Effect as u8),
    ("read", Leave::WhileLoading, ExchangeKind::Read as u8),
    ("scan", Leave::WhileLoading, ExchangeKind::Fetch as u8),
    ("local", Leave::WhileLoading, ExchangeKind::Effect as u8),
    ("setup", Leave::InRequests, UNTAPED),
    ("arranges", Leave::InRequests, ExchangeKind::Effect as u8),
    ("query", Leave::Never, ExchangeKind::Read as u8),
    ("fetch", Leave::Never, ExchangeKind::Fetch as u8),
    ("effect", Leave::Never, ExchangeKind::Effect as u8),
    ("unsupported", Leave::Never, UNTAPED),
];

/// What a rule can ask about an argument. A rule holds a position in this list.
const CONDITIONS: [&str; 17] = [
    "",
    "given",
    "absent",
    "memory-stream",
    "memory-path",
    "local-path",
    "read-only-open",
    "file-stream",
    "absolute-date",
    "absolute-format",
    "inert-xml",
    "true",
    "all-given",
    "zero",
    "object",
    "literal-ini",
    "absolute-style",
];

/// What else the table can say of a built-in. A rule has one bit for each.
const ATTRIBUTES: [&str; 21] = [
    "calls-back",
    "keeps-callables",
    "hides-callables",
    "makes-objects",
    "binds",
    "reads-bound",
    "exchanges-bound",
    "follows-handle",
    "closes",
    "loads-session",
    "describes",
    "reads-description",
    "reads-clock",
    "reads-zone",
    "reads-locale",
    "reads-default-locale",
    "names-constant",
    "names-setting",
    "names-member",
    "writes-path",
    "saves-session",
];

#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(C)]
pub struct Rule {
    pub leave: Leave,
    /// An [`ExchangeKind`], or one of the two above.
    pub kind: u8,
    /// 0 for a rule that always holds.
    pub condition: u8,
    /// Counted from 1.
    pub argument: u8,
    /// The same in all of a built-in's rules.
    pub attributes: u32,
}

const _: () = assert!(size_of::<Rule>() == 8);

#[derive(Clone, Debug)]
pub struct Builtin {
    /// The first that holds decides. The last always holds.
    pub rules: Vec<Rule>,
    /// What it reaches, such as "files".
    pub domain: &'static str,
}

pub struct Table {
    exact: HashMap<String, Builtin>,
    /// Longest first.
    prefixes: Vec<(String, Builtin)>,
    unlisted: Builtin,
}

#[derive(Clone, Copy)]
enum Section {
    Class(Rule),
    Attributes(u32),
}

/// The bit of an attribute.
pub fn attribute(word: &str) -> Option<u32> {
    ATTRIBUTES.iter().position(|known| *known == word).map(|position| 1 << position)
}

fn parse_header(header: &str) -> Option<Section> {
    let words: Vec<&str> = header.split_whitespace().collect();
    if let ["also", attributes @ ..] = &words[..] {
        let bits = attributes.iter().try_fold(0, |bits, word| Some(bits | attribute(word)?));
        return bits.map(Section::Attributes);
    }
    let &(_, leave, kind) = CLASSES.iter().find(|class| Some(&class.0) == words.first())?;
    let (condition, argument) = match words[1..] {
        [] => (0, 0),
        ["if", condition, argument] => {
            (CONDITIONS.iter().position(|known| *known == condition)? as u8, argument.parse().ok()?)
        }
        _ => return None,
    };
    Some(Section::Class(Rule { leave, kind, condition, argument, attributes: 0 }))
}

impl Table {
    /// The table as it is written.
    pub fn texts() -> impl Iterator<Item = &'static str> {
        FILES.iter().map(|(_, text)| *text)
    }

    pub fn load() -> Result<Self, String> {
        let mut exact: HashMap<String, Builtin> = HashMap::new();
        let mut attributed = Vec::new();
        for (file, text) in FILES {
            let domain = file.trim_end_matches(".txt");
            let mut section = None;
            for line in text.lines().map(str::trim).filter(|line| !line.starts_with('#')) {
                if let Some(header) = line.strip_prefix('[').and_then(|it| it.strip_suffix(']')) {
                    section = parse_header(header);
                    continue;
                }
                for name in line.split_whitespace() {
                    let rule = match section {
                        Some(Section::Class(rule)) => rule,
                        Some(Section::Attributes(bits)) => {
                            attributed.push((name, bits));
                            continue;
                        }
                        None => return Err(format!("{file}: {name} is under no known header")),
                    };
                    let builtin = exact.entry(name.to_lowercase());
                    let builtin = builtin.or_insert(Builtin { rules: Vec::new(), domain });
                    builtin.rules.push(rule);
                    if rule.condition == 0 {
                        builtin.domain = domain;
                    }
                }
            }
        }
        for (name, builtin) in &mut exact {
            builtin.rules.sort_by_key(|rule| (rule.condition == 0, rule.leave as u8));
            if builtin.rules.iter().filter(|rule| rule.condition == 0).count() != 1 {
                return Err(format!("{name} must stand in one section without a condition"));
            }
        }
        let mut prefixes: Vec<_> = exact.extract_if(|name, _| name.ends_with('*')).collect();
        prefixes.sort_by_key(|(name, _)| std::cmp::Reverse(name.len()));
        let never =
            Rule { leave: Leave::Never, kind: UNTAPED, condition: 0, argument: 0, attributes: 0 };
        let unlisted = Builtin { rules: vec![never], domain: "unsupported" };
        let mut table = Self { exact, prefixes, unlisted };
        for (name, bits) in attributed {
            let mut builtin = table.find(name).clone();
            if name.ends_with('*') || builtin.domain == table.unlisted.domain {
                return Err(format!("{name} has attributes, so it must be one name with a class"));
            }
            builtin.rules.iter_mut().for_each(|rule| rule.attributes |= bits);
            table.exact.insert(name.to_lowercase(), builtin);
        }
        Ok(table)
    }

    /// `name` is `function` or `Class::method`.
    pub fn find(&self, name: &str) -> &Builtin {
        let name = name.to_lowercase();
        let by_prefix = || {
            // `$properties` and `$foreach` are no methods, so no wildcard lists them.
            let mut prefixes = self.prefixes.iter().filter(|_| !name.contains('$'));
            prefixes
                .find(|(prefix, _)| name.starts_with(prefix.trim_end_matches('*')))
                .map(|it| &it.1)
        };
        self.exact.get(&name).or_else(by_prefix).unwrap_or(&self.unlisted)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_table_loads_and_stops_what_it_does_not_list() {
        let table = Table::load().unwrap();
        let leave = |name| table.find(name).rules.last().unwrap().leave;
        assert_eq!(leave("TRIM"), Leave::Always);
        assert_eq!(leave("ArrayObject::count"), Leave::Always);
        assert_eq!(leave("time"), Leave::WhileLoading);
        assert_eq!(leave("unlink"), Leave::Never);
        assert_eq!(leave("mb_send_mail"), Leave::Never);
        assert_eq!(leave("function_of_a_later_php"), Leave::Never);
        assert_eq!(table.find("unlink").domain, "files");
    }

    #[test]
    fn attributes_add_up_and_leave_the_class_as_it_is() {
        let table = Table::load().unwrap();
        let has = |name, word| table.find(name).rules[0].attributes & attribute(word).unwrap() != 0;
        assert!(has("curl_setopt", "binds") && has("curl_setopt", "keeps-callables"));
        assert!(!has("curl_close", "binds") && !has("ldap_bind", "binds"));
        assert_eq!(table.find("curl_setopt").rules[0].leave, Leave::Never);
    }

    #[test]
    fn the_c_header_has_the_attributes_in_the_same_order() {
        let header = include_str!("../../c/core.h");
        for (position, word) in ATTRIBUTES.iter().enumerate() {
            let constant = word.to_uppercase().replace('-', "_");
            assert!(header.contains(&format!("ASIS_{constant} = 1 << {position},")), "{word}");
        }
    }
}
