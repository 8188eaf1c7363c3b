//! The user's own keys: `asis key`, `export` and `import`.

use super::texts;
use crate::config::key_file::{self, KeyFile};
use crate::config::keys::{self, Readers, Source};
use crate::config::{Config, FILE_NAME, PRIVATE_KEY_VARIABLE, key_list};
use crate::exit::usage;
use crate::terminal::{self, count};
use crate::written::Text;
use anyhow::Result;
use asis_tracer::keys::{Keyring, PrivateKey, find_private};
use serde_json::json;
use std::io::{IsTerminal, stdin};
use std::path::Path;

pub fn show(config: &Config, json: bool) -> Result<()> {
    let own = Readers::own()?;
    own.announce();
    let (held, listed) = (config.keyring()?.public(), &config.listed_keys);
    let (newest, older) = (&own.keys[0], held.get(1..).unwrap_or_default());
    let lines = key_list::table(if listed.is_empty() { &own.keys } else { listed });
    if json {
        let file = match &own.source {
            Source::File { path, .. } => Some(path.to_string_lossy()),
            _ => None,
        };
        return terminal::print_json(&json!({
            "public_key": newest.to_string(),
            "other_public_keys": texts(older),
            "file": file,
            "listed": texts(listed),
            "toml": lines + "\n",
        }));
    }
    let mut rows = vec![("Your public key", newest.to_string())];
    rows.extend(older.iter().map(|key| ("You also hold", key.to_string())));
    rows.push(("Private key in", keys::place()));
    let whose = |key| if held.contains(key) { "yours" } else { "another's" };
    rows.extend(listed.iter().map(|key| ("Listed", format!("{key} ({})", whose(key)))));
    rows.extend(listed.is_empty().then(|| ("Listed", "none, so asis uses yours".into())));
    rows.iter().try_for_each(|(label, text)| terminal::print(format!("{label:15}  {text}")))?;
    terminal::print(format!("\nAll that a server needs, in its {FILE_NAME}:\n\n{lines}"))?;
    if !listed.is_empty() && !held.iter().any(|key| listed.contains(key)) {
        terminal::note(format!(
            "\nYour key is not listed. Ask someone whose key is to run: asis key add {newest}"
        ));
    }
    Ok(())
}

/// Without comments, so that it survives where line ends become spaces.
pub fn export(json: bool) -> Result<()> {
    let keys = Vec::from_iter(keys::at_hand()?.0.iter().map(PrivateKey::reveal));
    match json {
        _ if keys.is_empty() => {
            Err(usage(format!("there is no key in {}. `asis key` makes one", keys::place())))
        }
        true => terminal::print_json(&json!({ "private_keys": keys })),
        false => terminal::print(keys.join("\n")),
    }
}

pub fn import(from: &Path, json: bool) -> Result<()> {
    let text = if from == Path::new("-") {
        if stdin().is_terminal() {
            terminal::note("Paste the private key, then press Enter and Ctrl-D.");
        }
        Text::of(Path::new("stdin"), Ok(stdin()))?
    } else if find_private(&from.to_string_lossy()).is_some() {
        return Err(usage(
            "that is the key itself, which others can see on a command line. Name a file, or \
             give the key on stdin",
        ));
    } else {
        Text::read(from)?
    };
    let (given, file) = (key_file::parse_some(&text)?, KeyFile::of_user()?);
    let added = Keyring(file.append(&given.0)?).public();
    let shown = terminal::path(&file.path);
    if json {
        terminal::print_json(
            &json!({ "file": file.path.to_string_lossy(), "added": texts(&added) }),
        )?;
    } else if added.is_empty() {
        terminal::print(format!("{shown} has every key of {} already.", text.name))?;
    } else {
        let (number, keys) = (count(added.len() as u64, "key"), texts(&added).join(", "));
        terminal::print(format!("Added {number} to {shown}: {keys}"))?;
    }
    if keys::variable().is_some() {
        terminal::warn(format!("asis does not read that file while {PRIVATE_KEY_VARIABLE} is set"));
    }
    Ok(())
}
