//! Reads the table in `builtins/`, which classes PHP's built-in functions and methods.

use crate::wire::ExchangeKind;
use std::collections::HashMap;

#[cfg(not(inside_php))]
const FILES: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/builtins.rs"));
#[cfg(inside_php)]
const FILES: &[(&str, &str)] = include!(env!("ASIS_BUILTINS"));

/// When a built-in may run.
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(u8)]
pub enum Permission {
    Always,
    WhileLoading,
    /// While loading, and in a whole request.
    InRequests,
    Never,
}

/// [`Rule::kind`] of a built-in that is not taped.
pub const UNTAPED: u8 = 0;
/// [`Rule::kind`] of one that reads state which is taped.
pub const WATCHED: u8 = 7;

/// The word for each class, when its members may run and how they are taped.
const CLASSES: [(&str, Permission, u8); 15] = [
    ("pure", Permission::Always, UNTAPED),
    ("contained", Permission::Always, UNTAPED),
    ("watched", Permission::Always, WATCHED),
    ("hash", Permission::Always, ExchangeKind::Hash as u8),
    ("ambient", Permission::Always, ExchangeKind::Read as u8),
    ("adjusts", Permission::Always, ExchangeKind::Effect as u8),
    ("read", Permission::WhileLoading, ExchangeKind::Read as u8),
    ("scan", Permission::WhileLoading, ExchangeKind::Fetch as u8),
    ("local", Permission::WhileLoading, ExchangeKind::Effect as u8),
    ("setup", Permission::InRequests, UNTAPED),
    ("arranges", Permission::InRequests, ExchangeKind::Effect as u8),
    ("query", Permission::Never, ExchangeKind::Read as u8),
    ("fetch", Permission::Never, ExchangeKind::Fetch as u8),
    ("effect", Permission::Never, ExchangeKind::Effect as u8),
    ("unsupported", Permission::Never, UNTAPED),
];

/// What a rule can ask about an argument.
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(u8)]
pub enum Condition {
    Always,
    Given,
    Absent,
    MemoryStream,
    MemoryPath,
    LocalPath,
    ReadOnlyOpen,
    FileStream,
    WritePipe,
    AbsoluteDate,
    AbsoluteFormat,
    InertXml,
    True,
    AllGiven,
    Zero,
    Object,
    LiteralIni,
    AbsoluteStyle,
    InertXmlText,
}

const CONDITIONS: [(&str, Condition); 18] = [
    ("given", Condition::Given),
    ("absent", Condition::Absent),
    ("memory-stream", Condition::MemoryStream),
    ("memory-path", Condition::MemoryPath),
    ("local-path", Condition::LocalPath),
    ("read-only-open", Condition::ReadOnlyOpen),
    ("file-stream", Condition::FileStream),
    ("write-pipe", Condition::WritePipe),
    ("absolute-date", Condition::AbsoluteDate),
    ("absolute-format", Condition::AbsoluteFormat),
    ("inert-xml", Condition::InertXml),
    ("true", Condition::True),
    ("all-given", Condition::AllGiven),
    ("zero", Condition::Zero),
    ("object", Condition::Object),
    ("literal-ini", Condition::LiteralIni),
    ("absolute-style", Condition::AbsoluteStyle),
    ("inert-xml-text", Condition::InertXmlText),
];

/// What else the table can say of a built-in. A rule has one bit for each.
#[derive(Clone, Copy)]
#[repr(u32)]
pub enum Attribute {
    CallsBack = 1 << 0,
    KeepsCallables = 1 << 1,
    HidesCallables = 1 << 2,
    MakesObjects = 1 << 3,
    Binds = 1 << 4,
    ReadsBound = 1 << 5,
    ExchangesBound = 1 << 6,
    FollowsHandle = 1 << 7,
    Closes = 1 << 8,
    LoadsSession = 1 << 9,
    Describes = 1 << 10,
    ReadsDescription = 1 << 11,
    ReadsClock = 1 << 12,
    ReadsZone = 1 << 13,
    ReadsLocale = 1 << 14,
    ReadsDefaultLocale = 1 << 15,
    NamesConstant = 1 << 16,
    NamesSetting = 1 << 17,
    NamesMember = 1 << 18,
    WritesPath = 1 << 19,
    SavesSession = 1 << 20,
    CallsOverrides = 1 << 21,
    ReportsLastCall = 1 << 22,
    SetsReferences = 1 << 23,
    FindsObjects = 1 << 24,
    BindsTarget = 1 << 25,
    OutlastsCall = 1 << 26,
    ReadsFile = 1 << 27,
    ChangesFile = 1 << 28,
    TellsAge = 1 << 29,
    TellsAccess = 1 << 30,
}

const ATTRIBUTES: &[(&str, Attribute)] = &[
    ("reads-file", Attribute::ReadsFile),
    ("changes-file", Attribute::ChangesFile),
    ("tells-age", Attribute::TellsAge),
    ("tells-access", Attribute::TellsAccess),
    ("calls-back", Attribute::CallsBack),
    ("keeps-callables", Attribute::KeepsCallables),
    ("hides-callables", Attribute::HidesCallables),
    ("makes-objects", Attribute::MakesObjects),
    ("binds", Attribute::Binds),
    ("reads-bound", Attribute::ReadsBound),
    ("exchanges-bound", Attribute::ExchangesBound),
    ("follows-handle", Attribute::FollowsHandle),
    ("closes", Attribute::Closes),
    ("loads-session", Attribute::LoadsSession),
    ("describes", Attribute::Describes),
    ("reads-description", Attribute::ReadsDescription),
    ("reads-clock", Attribute::ReadsClock),
    ("reads-zone", Attribute::ReadsZone),
    ("reads-locale", Attribute::ReadsLocale),
    ("reads-default-locale", Attribute::ReadsDefaultLocale),
    ("names-constant", Attribute::NamesConstant),
    ("names-setting", Attribute::NamesSetting),
    ("names-member", Attribute::NamesMember),
    ("writes-path", Attribute::WritesPath),
    ("saves-session", Attribute::SavesSession),
    ("calls-overrides", Attribute::CallsOverrides),
    ("reports-last-call", Attribute::ReportsLastCall),
    ("sets-references", Attribute::SetsReferences),
    ("finds-objects", Attribute::FindsObjects),
    ("binds-target", Attribute::BindsTarget),
    ("outlasts-call", Attribute::OutlastsCall),
];

#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(C)]
pub struct Rule {
    pub permission: Permission,
    /// An [`ExchangeKind`], or one of the two above.
    pub kind: u8,
    pub condition: Condition,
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

impl Builtin {
    /// Whether replay ever lets it run.
    pub fn may_run(&self) -> bool {
        self.rules.iter().any(|it| it.permission != Permission::Never)
    }

    /// Whether a call that was taped as this kind may also just run.
    pub fn may_run_as(&self, kind: ExchangeKind) -> bool {
        self.rules.iter().any(|it| it.permission == Permission::Always && it.kind == kind as u8)
    }

    pub fn is_listed(&self) -> bool {
        self.domain != UNLISTED
    }
}

/// The domain of a name that the table lacks.
const UNLISTED: &str = "unsupported";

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
    ATTRIBUTES.iter().find(|known| known.0 == word).map(|known| known.1 as u32)
}

/// Whether a built-in's parameter of this name takes a path.
pub fn names_path(parameter: &[u8]) -> bool {
    ["filename", "path", "directory", "pattern", "from", "to", "target", "uri"]
        .iter()
        .any(|it| it.as_bytes() == parameter)
}

fn parse_header(header: &str) -> Option<Section> {
    let words: Vec<&str> = header.split_whitespace().collect();
    if let ["also", attributes @ ..] = &words[..] {
        let bits = attributes.iter().try_fold(0, |bits, word| Some(bits | attribute(word)?));
        return bits.map(Section::Attributes);
    }
    let &(_, permission, kind) = CLASSES.iter().find(|class| Some(&class.0) == words.first())?;
    let (condition, argument) = match words[1..] {
        [] => (Condition::Always, 0),
        ["if", condition, argument] => {
            (CONDITIONS.iter().find(|known| known.0 == condition)?.1, argument.parse().ok()?)
        }
        _ => return None,
    };
    Some(Section::Class(Rule { permission, kind, condition, argument, attributes: 0 }))
}

impl Table {
    /// The table as it is written.
    pub fn texts() -> impl Iterator<Item = &'static str> {
        FILES.iter().map(|(_, text)| *text)
    }

    /// For asis's own process. The extension keeps its copy elsewhere.
    #[cfg(not(inside_php))]
    pub fn shared() -> &'static Self {
        static TABLE: std::sync::OnceLock<Table> = std::sync::OnceLock::new();
        TABLE.get_or_init(|| Self::load().expect("a test loads the table"))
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
                    if rule.condition == Condition::Always {
                        builtin.domain = domain;
                    }
                }
            }
        }
        for (name, builtin) in &mut exact {
            builtin
                .rules
                .sort_by_key(|rule| (rule.condition == Condition::Always, rule.permission as u8));
            if builtin.rules.iter().filter(|rule| rule.condition == Condition::Always).count() != 1
            {
                return Err(format!("{name} must stand in one section without a condition"));
            }
        }
        let mut prefixes: Vec<_> = exact.extract_if(|name, _| name.ends_with('*')).collect();
        prefixes.sort_by_key(|(name, _)| std::cmp::Reverse(name.len()));
        let never = Rule {
            permission: Permission::Never,
            kind: UNTAPED,
            condition: Condition::Always,
            argument: 0,
            attributes: 0,
        };
        let unlisted = Builtin { rules: vec![never], domain: UNLISTED };
        let mut table = Self { exact, prefixes, unlisted };
        for (name, bits) in attributed {
            let mut builtin = table.find(name).clone();
            if name.ends_with('*') || !builtin.is_listed() {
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
        let permission = |name| table.find(name).rules.last().unwrap().permission;
        assert_eq!(permission("TRIM"), Permission::Always);
        assert_eq!(permission("ArrayObject::count"), Permission::Always);
        assert_eq!(permission("time"), Permission::WhileLoading);
        assert_eq!(permission("unlink"), Permission::Never);
        assert_eq!(permission("mb_send_mail"), Permission::Never);
        assert_eq!(permission("function_of_a_later_php"), Permission::Never);
        assert_eq!(table.find("unlink").domain, "files");
    }

    #[test]
    fn attributes_add_up_and_leave_the_class_as_it_is() {
        let table = Table::load().unwrap();
        let has = |name, word| table.find(name).rules[0].attributes & attribute(word).unwrap() != 0;
        assert!(has("curl_setopt", "binds") && has("curl_setopt", "keeps-callables"));
        assert!(!has("curl_close", "binds") && !has("ldap_bind", "binds"));
        assert_eq!(table.find("curl_setopt").rules[0].permission, Permission::Never);
    }
}
