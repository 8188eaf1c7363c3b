//! Writes the list of public keys into `asis.toml`, and leaves the rest as the user saved it.

use crate::written;
use anyhow::{Context, Result};
use asis_tracer::keys::PublicKey;
use std::io::ErrorKind;
use std::path::Path;
use toml_edit::{Array, DocumentMut, Item, RawString, Value};

const BOM: &str = "\u{feff}";

/// The table that lists `keys`, without a last line end.
pub fn table(keys: &[PublicKey]) -> String {
    let mut list = Array::new();
    amend(&mut list, keys);
    format!("[keys]\npublic = {list}")
}

pub fn write(path: &Path, keys: &[PublicKey]) -> Result<()> {
    let before = match std::fs::read_to_string(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => String::new(),
        other => other?,
    };
    let after = edited(&before, keys)?;
    if after != before {
        written::replace(path, &after, 0o666)?;
    }
    Ok(())
}

fn edited(saved: &str, keys: &[PublicKey]) -> Result<String> {
    let (bom, text) = saved.strip_prefix(BOM).map_or(("", saved), |text| (BOM, text));
    let text = text.replace("\r\n", "\n");
    let mut document: DocumentMut = text.parse()?;
    let text = match document.get_mut("keys") {
        // As text, since toml_edit would put the table above the comments that end the file.
        None => {
            let gap = if text.ends_with('\n') { "\n" } else { "\n\n" };
            format!("{text}{}{}\n", if text.is_empty() { "" } else { gap }, table(keys))
        }
        Some(table) => {
            let table = table.as_table_like_mut().context("`keys` is no table")?;
            let list = table.entry("public").or_insert(Item::Value(Array::new().into()));
            let list = list.as_array_mut().context("`public` is no list")?;
            if list.iter().map(key_of).eq(keys.iter().cloned().map(Some)) {
                return Ok(saved.into());
            }
            amend(list, keys);
            document.to_string()
        }
    };
    Ok(bom.to_owned() + &text.replace('\n', if saved.contains("\r\n") { "\r\n" } else { "\n" }))
}

fn key_of(item: &Value) -> Option<PublicKey> {
    item.as_str()?.parse().ok()
}

fn raw(text: Option<&RawString>) -> String {
    text.and_then(RawString::as_str).unwrap_or_default().into()
}

/// A new key takes the place of one that goes, so that the owner's name beside it stays true.
fn amend(list: &mut Array, keys: &[PublicKey]) {
    let is_listed = |key: &&PublicKey| list.iter().any(|it| key_of(it).as_ref() == Some(key));
    let mut new = Vec::from_iter(keys.iter().filter(|key| !is_listed(key))).into_iter();
    let mut at = 0;
    while let Some(item) = list.get(at) {
        if key_of(item).is_some_and(|key| keys.contains(&key)) {
            at += 1;
        } else if let Some(key) = new.next() {
            list.replace(at, key.to_string());
        } else {
            remove(list, at);
        }
    }
    new.for_each(|key| push(list, key));
}

/// toml_edit keeps a comment that follows an item's comma with whatever comes next. This gives the
/// last item a comma too, and takes all that follows it.
fn take_ending(list: &mut Array) -> String {
    let last = list.iter_mut().last().map(Value::decor_mut);
    let suffix = last.map_or_else(String::new, |decor| {
        let suffix = raw(decor.suffix());
        decor.set_suffix("");
        suffix
    });
    suffix + &raw(Some(list.trailing()))
}

fn end_with(list: &mut Array, ending: String) {
    list.set_trailing_comma(ending.contains('\n'));
    list.set_trailing(ending);
}

fn push(list: &mut Array, key: &PublicKey) {
    let ending = take_ending(list);
    let last = list.iter().last().map(|it| raw(it.decor().prefix()));
    let indent = last.as_ref().and_then(|it| it.rsplit_once('\n')).map(|it| it.1);
    let (before, after) = match (ending.rsplit_once('\n'), indent) {
        (Some((comments, end)), _) => {
            (format!("{comments}\n{}", indent.unwrap_or("    ")), format!("\n{end}"))
        }
        (None, Some(indent)) => (format!("\n{indent}"), ending),
        (None, None) => (if last.is_some() { " " } else { "" }.into(), ending),
    };
    list.push_formatted(Value::from(key.to_string()).decorated(before, ""));
    end_with(list, after);
}

/// A key that has a line of its own takes that line along.
fn remove(list: &mut Array, at: usize) {
    let ending = take_ending(list);
    let before = raw(list.remove(at).decor().prefix());
    let after = list.get(at).map_or(ending.clone(), |next| raw(next.decor().prefix()));
    let joined = match (before.rsplit_once('\n'), after.split_once('\n')) {
        (Some((above, _)), Some((_, below))) => format!("{above}\n{below}"),
        (Some(_), None) => before,
        (None, None) if at < list.len() => before,
        (None, _) => after,
    };
    match list.get_mut(at) {
        Some(next) => {
            next.decor_mut().set_prefix(joined);
            end_with(list, ending);
        }
        None => end_with(list, joined),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use asis_tracer::keys::PrivateKey;

    /// `A`, `B` and `C` in the texts stand for keys.
    #[track_caller]
    fn check(before: &str, wanted: &str, after: &str) {
        let keys = ['A', 'B', 'C'].map(|name| (name, PrivateKey::generate().public()));
        let spelt = |text: &str| {
            keys.iter().fold(text.to_owned(), |text, (name, key)| {
                text.replace(*name, &format!("\"{key}\""))
            })
        };
        let wanted = keys.iter().filter(|it| wanted.contains(it.0)).map(|it| it.1.clone());
        assert_eq!(edited(&spelt(before), &Vec::from_iter(wanted)).unwrap(), spelt(after));
    }

    #[test]
    fn a_new_table_goes_below_everything() {
        check("", "AB", "[keys]\npublic = [A, B]\n");
        check("[plan]\n# days = 9", "A", "[plan]\n# days = 9\n\n[keys]\npublic = [A]\n");
        check("\u{feff}# mine\r\n", "A", "\u{feff}# mine\r\n\r\n[keys]\r\npublic = [A]\r\n");
    }

    #[test]
    fn each_way_to_write_the_table_is_kept() {
        check("keys.public=[A] # us\r\n", "AB", "keys.public=[A, B] # us\r\n");
        check("keys = { public = [ A, B ] }\n", "B", "keys = { public = [ B ] }\n");
        check("[keys]\n\n[plan]\n", "A", "[keys]\npublic = [A]\n\n[plan]\n");
        check("# a\nkeys.public = [A]\r\n# b", "A", "# a\nkeys.public = [A]\r\n# b");
    }

    #[test]
    fn a_comment_stays_with_its_key() {
        let list = |lines: &str| format!("[keys]\npublic = [\n{lines}]\n");
        let both = list("  A, # ann\n  B # bob\n");
        check(&both, "ABC", &list("  A, # ann\n  B, # bob\n  C,\n"));
        check(&both, "A", &list("  A, # ann\n"));
        check(&both, "B", &list("  B, # bob\n"));
        check(&both, "BC", &list("  C, # ann\n  B # bob\n"));
    }
}
