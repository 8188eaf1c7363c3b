//! Reads `asis.toml`. Each error names the line and the cause.

use super::author::{KEY_VARIABLE, parse_api, parse_url};
use super::redact::{parse_name, parse_pattern, parse_personal};
use super::strength::parse_mark;
use super::values::{
    duration, list, number, path, paths, percentage, program, size, switch, targets, text,
};
use super::{Config, FILE_NAME, parse_glob};
use crate::written::{Fault, Text};
use anyhow::Result;
use asis_shim::session::Limits;
use asis_tools::lint::Rule;
use asis_tracer::keys::{self, PublicKey};
use bytesize::ByteSize;
use std::path::Path;
use toml::de::{DeTable, DeValue};

/// Stores a value, or says what is wrong with it.
type Setter = fn(&mut Config, &DeValue) -> Result<(), String>;

/// A file, and the script and arguments of the command that makes it.
fn parse_command(entry: &str) -> Result<(String, Vec<String>), String> {
    let (file, command) = entry.split_once(": ").unwrap_or_default();
    let words = Vec::from_iter(command.split_whitespace().map(String::from));
    match words.is_empty() {
        true => Err(format!("`{entry}` is not of the form `FILE: SCRIPT ARGUMENTS`")),
        false => Ok((file.into(), words)),
    }
}

const KEYS: &[(&str, Setter)] = &[
    ("include", |to, value| list(value, parse_glob).map(|globs| to.include = globs)),
    ("exclude", |to, value| list(value, parse_glob).map(|globs| to.exclude = Some(globs))),
    ("php", |to, value| program(&to.root, value).map(|php| to.php = php)),
    ("phpunit", |to, value| program(&to.root, value).map(|path| to.phpunit = Some(path))),
    ("pest", |to, value| program(&to.root, value).map(|path| to.pest = Some(path))),
    ("framework", |to, value| text(value)?.parse().map(|it| to.framework = Some(it))),
    ("bootstrap", |to, value| path(&to.root, value).map(|path| to.bootstrap = Some(path))),
    ("out", |to, value| path(&to.root, value).map(|path| to.out = path)),
    ("only", |to, value| list(value, |name| Ok(name.into())).map(|names| to.only = names)),
    ("rules", |to, value| path(&to.root, value).map(|path| to.rules = path)),
    (CALL_SIZE, |to, value| {
        size(value, Limits::MAX.call_bytes).map(|bytes| to.record.call_bytes = bytes)
    }),
    ("record.max_depth", |to, value| {
        number(value, 1..=Limits::MAX.depth).map(|depth| to.record.depth = depth)
    }),
    (RING_SIZE, |to, value| {
        size(value, Limits::MAX.ring_bytes).map(|bytes| to.record.ring_bytes = bytes)
    }),
    ("keys.public", |to, value| public_keys(value).map(|keys| to.listed_keys = keys)),
    ("generate.sealed", |to, value| switch(value).map(|it| to.generate.sealed = it)),
    ("redact.enabled", |to, value| switch(value).map(|is_on| to.redact.is_off = !is_on)),
    ("redact.names", |to, value| {
        list(value, parse_name).map(|it| to.redact.policy.names.added = it)
    }),
    ("redact.exempt_names", |to, value| {
        list(value, parse_name).map(|it| to.redact.policy.names.exempt = it)
    }),
    ("redact.patterns", |to, value| {
        list(value, parse_pattern).map(|it| to.redact.policy.patterns = it)
    }),
    ("redact.exempt_patterns", |to, value| {
        list(value, parse_pattern).map(|it| to.redact.policy.exempt_patterns = it)
    }),
    ("redact.personal", |to, value| {
        list(value, parse_personal).map(|it| to.redact.policy.personal = it)
    }),
    ("record.max_size", |to, value| {
        size(value, 1 << 40).map(|bytes| to.max_size = ByteSize(bytes as u64))
    }),
    ("check.base", |to, value| text(value).map(|name| to.check.base = Some(name.into()))),
    ("check.allow_internal", |to, value| switch(value).map(|it| to.check.allow_internal = it)),
    ("check.fail_fast", |to, value| switch(value).map(|it| to.check.fail_fast = it)),
    ("check.junit", |to, value| path(&to.root, value).map(|path| to.check.junit = Some(path))),
    ("check.markdown", |to, value| path(&to.root, value).map(|it| to.check.markdown = Some(it))),
    ("record.overhead", |to, value| {
        number(value, 1..=1000).map(|it| to.overhead = Some(it as u32))
    }),
    ("attach.duration", |to, value| duration(value).map(|time| to.attach.duration = Some(time))),
    ("attach.pool", |to, value| text(value).map(|name| to.attach.pool = Some(name.into()))),
    ("attach.root", |to, value| path(&to.root, value).map(|path| to.attach.root = Some(path))),
    ("generate.tests_per_function", |to, value| {
        number(value, 1..=10_000).map(|tests| to.generate.tests_per_function = tests)
    }),
    ("generate.case_timeout", |to, value| {
        duration(value).map(|timeout| to.generate.case_timeout = timeout)
    }),
    ("generate.max_fixture_size", |to, value| {
        size(value, 1 << 40).map(|bytes| to.generate.max_fixture_size = Some(bytes as u64))
    }),
    ("generate.ignore_sinks", |to, value| {
        list(value, |sink| Ok(sink.into())).map(|sinks| to.generate.ignore_sinks = sinks)
    }),
    ("files.project", |to, value| list(value, parse_glob).map(|it| to.files.project = it)),
    ("files.caches", |to, value| list(value, parse_glob).map(|it| to.files.caches = it)),
    ("files.world", |to, value| list(value, parse_glob).map(|it| to.files.world = it)),
    ("files.commands", |to, value| {
        list(value, parse_command).map(|it| to.files.commands = it.into_iter().collect())
    }),
    ("plan.days", |to, value| number(value, 1..=10_000).map(|days| to.plan.days = days as u32)),
    ("plan.churn_files", |to, value| number(value, 0..=10_000).map(|it| to.plan.churn_files = it)),
    ("plan.critical", |to, value| list(value, |it| Ok(it.into())).map(|it| to.plan.critical = it)),
    ("plan.feared", |to, value| list(value, |it| Ok(it.into())).map(|it| to.plan.feared = it)),
    ("plan.complexity", |to, value| number(value, 1..=10_000).map(|it| to.plan.complexity = it)),
    ("plan.coverage", |to, value| targets(value).map(|it| to.plan.coverage = it)),
    ("plan.msi", |to, value| targets(value).map(|it| to.plan.msi = it)),
    ("plan.exclude", |to, value| list(value, parse_glob).map(|globs| to.plan.exclude = globs)),
    ("generate.minimize", |to, value| switch(value).map(|it| to.generate.minimize = it)),
    ("mutate.paths", |to, value| paths(&to.root, value).map(|it| to.mutate.paths = it)),
    ("mutate.min_msi", |to, value| percentage(value).map(|it| to.mutate.min_msi = it)),
    ("mutate.min_covered_msi", |to, value| {
        percentage(value).map(|it| to.mutate.min_covered_msi = it)
    }),
    ("mutate.stryker", |to, value| path(&to.root, value).map(|it| to.mutate.stryker = Some(it))),
    ("mutate.grace", |to, value| duration(value).map(|it| to.mutate.grace = it)),
    ("mutate.requests", |to, value| number(value, 0..=10_000).map(|it| to.mutate.requests = it)),
    ("mutate.equivalent", |to, value| {
        list(value, parse_mark).map(|it| to.mutate.equivalent = it.into_iter().collect())
    }),
    ("amplify.time", |to, value| duration(value).map(|it| to.amplify.time = it)),
    ("amplify.attempts", |to, value| {
        number(value, 1..=100_000_000).map(|it| to.amplify.attempts = it)
    }),
    ("amplify.seed", |to, value| {
        number(value, 0..=u32::MAX as usize).map(|it| to.amplify.seed = it as u64)
    }),
    ("lint.paths", |to, value| paths(&to.root, value).map(|it| to.lint.paths = it)),
    ("lint.ignore", |to, value| list(value, Rule::parse).map(|it| to.lint.ignore = it)),
    ("author.url", |to, value| parse_url(text(value)?).map(|it| to.author.url = Some(it))),
    ("author.api", |to, value| parse_api(text(value)?).map(|it| to.author.api = it)),
    ("author.model", |to, value| text(value).map(|it| to.author.model = Some(it.into()))),
    ("author.key", |_, _| Err(format!("this file is no place for it; set {KEY_VARIABLE} instead"))),
    ("author.attempts", |to, value| number(value, 1..=20).map(|it| to.author.attempts = it)),
    ("author.retries", |to, value| number(value, 0..=20).map(|it| to.author.retries = it as u32)),
    ("author.timeout", |to, value| duration(value).map(|it| to.author.timeout = it)),
    ("author.max_tokens", |to, value| {
        number(value, 1..=1_000_000).map(|it| to.author.max_tokens = it)
    }),
    ("author.sample", |to, value| path(&to.root, value).map(|it| to.author.sample = Some(it))),
    ("author.style", |to, value| text(value).map(|it| to.author.style = Some(it.into()))),
    ("report.html", |to, value| path(&to.root, value).map(|path| to.report_html = Some(path))),
    ("export.out", |to, value| path(&to.root, value).map(|path| to.export_out = Some(path))),
];

const CALL_SIZE: &str = "record.max_call_size";
const RING_SIZE: &str = "record.ring_size";

pub fn read(root: &Path) -> Result<Config> {
    let file = root.join(FILE_NAME);
    let text = Text::read(&file)?;
    let config = parse(root, &text.text).map_err(|fault| text.error(fault))?;
    Ok(Config { file: Some(file), ..config })
}

fn parse(root: &Path, text: &str) -> Result<Config, Fault> {
    // Before any error could quote it.
    if let Some(offset) = keys::find_private(text) {
        let cause = "this is a private key, and all who can read this file would have it. Take it \
                     out; [keys] lists only public keys, and `asis key` shows yours";
        return Err((offset, cause.into()));
    }
    let table = DeTable::parse(text).map_err(|error| {
        let cause = error.message();
        let advice = r#"give each key once, as `key = "text"`, `key = 1` or `key = ["a", "b"]`"#;
        (error.span().unwrap_or_default().start, format!("not valid TOML ({cause}); {advice}"))
    })?;
    let entries = entries("", table.get_ref());
    let mut config = Config::defaults(root);
    for (name, offset, value) in &entries {
        let known = KEYS.iter().find(|(known, _)| known == name);
        let (_, set) = known.ok_or_else(|| (*offset, unknown_key(name)))?;
        set(&mut config, value).map_err(|cause| (*offset, format!("{}: {cause}", shown(name))))?;
    }
    let offset_of = |key| entries.iter().find(|(name, ..)| name == key).map(|entry| entry.1);
    let Limits { call_bytes, ring_bytes, .. } = &mut config.record;
    match (offset_of(CALL_SIZE), offset_of(RING_SIZE)) {
        (Some(_), None) => *ring_bytes = (*ring_bytes).max(3 * *call_bytes),
        (Some(_), Some(offset)) if ring_bytes < call_bytes => {
            return Err((offset, "`ring_size` must be at least `max_call_size`".into()));
        }
        _ => {}
    }
    Ok(config)
}

/// Each once, in the file's order.
fn public_keys(value: &DeValue) -> Result<Vec<PublicKey>, String> {
    let mut keys = Vec::new();
    for (text, nth) in list(value, |text| Ok(text.to_owned()))?.iter().zip(1..) {
        let key = text.parse().map_err(|error| format!("cannot use entry {nth}: {error}"))?;
        keys.extend((!keys.contains(&key)).then_some(key));
    }
    Ok(keys)
}

/// Each value with its dotted name and the offset of its key, in the file's order.
fn entries<'a>(prefix: &str, table: &'a DeTable<'a>) -> Vec<(String, usize, &'a DeValue<'a>)> {
    let mut found = Vec::new();
    for (key, value) in table {
        let name = format!("{prefix}{}", key.get_ref());
        match value.get_ref() {
            DeValue::Table(inner) => found.extend(entries(&(name + "."), inner)),
            value => found.push((name, key.span().start, value)),
        }
    }
    found.sort_by_key(|entry| entry.1);
    found
}

fn shown(name: &str) -> String {
    match name.rsplit_once('.') {
        Some((table, key)) => format!("`{key}` under [{table}]"),
        None => format!("`{name}`"),
    }
}

fn unknown_key(name: &str) -> String {
    fn key(name: &str) -> &str {
        name.rsplit('.').next().unwrap_or(name)
    }
    let distance = |known: &&str| {
        let apart = strsim::damerau_levenshtein;
        (apart(&key(name).to_lowercase(), key(known)), apart(name, known))
    };
    let nearest = KEYS.iter().map(|(known, _)| *known).min_by_key(distance).unwrap_or_default();
    let place = if name.contains('.') && !nearest.contains('.') { " above all tables" } else { "" };
    format!("unknown key {}; did you mean {}{place}?", shown(name), shown(nearest))
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::time::Duration;

    fn parsed(text: &str) -> Config {
        parse(Path::new("/app"), text).unwrap()
    }

    #[test]
    fn every_key_reaches_its_setting() {
        let config = parsed(
            r#"include = ["src"]
            exclude = []
            php = "php8.3"
            phpunit = "tools/phpunit.phar"
            bootstrap = "./boot.php"
            out = "locked/"
            only = ['Shop\Cart::*']
            record = { max_call_size = "1MiB", max_depth = 1_000, ring_size = 2000000 }
            [generate]
            tests_per_function = 4
            case_timeout = "1m 30s"
            max_fixture_size = "1.5 mb"
            [export]
            out = "/srv/observations""#,
        );
        assert_eq!((config.include, config.exclude), (vec!["src".into()], Some(vec![])));
        assert_eq!(config.php, Path::new("php8.3"));
        assert_eq!(config.phpunit, Some("/app/tools/phpunit.phar".into()));
        assert_eq!(config.bootstrap, Some("/app/boot.php".into()));
        assert_eq!(config.out, Path::new("/app/locked"));
        assert_eq!(config.only, [r"Shop\Cart::*"]);
        assert_eq!(
            config.record,
            Limits { call_bytes: 1 << 20, depth: 1000, ring_bytes: 2_000_000 }
        );
        assert_eq!(config.generate.tests_per_function, 4);
        assert_eq!(config.generate.case_timeout, Duration::from_secs(90));
        assert_eq!(config.generate.max_fixture_size, Some(1_500_000));
        assert_eq!(config.export_out, Some("/srv/observations".into()));
    }

    #[test]
    fn the_ring_grows_with_the_largest_call_unless_it_is_set() {
        assert_eq!(parsed("record.max_call_size = '30MB'").record.ring_bytes, 90_000_000);
    }
}
