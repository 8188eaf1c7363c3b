//! How observations of one function differ, besides the code that they run.

use crate::fixture::{Entry, text};
use serde_json::Value;

/// The kinds of call and outcome, each of which deserves a test.
pub fn kinds(entry: &Entry) -> Vec<String> {
    let class = |value: &Value| Some(entry.definition(value)?.values().next()?.to_string());
    let mut kinds = vec![
        format!("arguments {} {:?}", entry.input().count(), entry.get("named")),
        format!("called on {:?} {:?}", entry.get("class"), entry.get("viaParent")),
        format!("throws {:?} {:?}", entry.get("exception"), entry.get("exit")),
        format!("returns {}", class(entry.output()).unwrap_or_else(|| type_of(entry.output()))),
        format!(
            "size {}",
            entry.input().map(|(_, value)| plain_size(value)).sum::<usize>().max(256).ilog(16)
        ),
    ];
    let calls = entry.tape().iter().filter_map(|it| it.get("effect").or(it.get("double")));
    kinds.extend(calls.map(|name| format!("calls {name}")));
    kinds.push(format!("responds {:?}", entry.get("response").map(|it| &it["status"])));
    kinds.push(format!("settings {}", entry.roots("state", "ini").is_some()));
    let marks =
        ["changes", "stateChanges", "printed", "warnings", "suspended", "fatal", "strictTypes"];
    kinds.extend(marks.map(|field| format!("{field} {}", entry.get(field).is_some())));
    kinds
}

/// The sorts of values that went in and came out, which are worth a test where it is cheap.
pub fn varieties(entry: &Entry) -> Vec<String> {
    let mut varieties = Vec::new();
    let given = entry.input().map(|(name, value)| (name.as_str(), value));
    for (name, value) in given
        .chain(["this", "output"].into_iter().filter_map(|name| Some((name, entry.get(name)?))))
    {
        varieties.push(format!("{name} {}", variety(value)));
        let inner = value
            .as_array()
            .into_iter()
            .flatten()
            .chain(value.as_object().into_iter().flat_map(|map| map.values()));
        varieties.extend(inner.take(64).map(|item| format!("in {name} {}", variety(item))));
    }
    let roots = ["globals", "statics", "variables", "constants"];
    let roots = roots.iter().filter_map(|group| entry.roots("state", group)?.as_object()).flatten();
    varieties.extend(roots.map(|(name, value)| format!("{name} {}", variety(value))));
    let answers = entry
        .tape()
        .iter()
        .filter_map(|it| Some((it.as_object()?.values().next()?, it.get("output")?)));
    varieties.extend(answers.take(64).map(|(name, answer)| format!("{name} {}", variety(answer))));
    varieties
}

fn type_of(value: &Value) -> String {
    match value {
        Value::Null | Value::Bool(_) => value.to_string(),
        Value::Number(number) => if number.is_f64() { "float" } else { "int" }.into(),
        _ if text::of(value).is_some() => "string".into(),
        _ => value.get("@enum").or(value.get("@float")).map_or("array".into(), Value::to_string),
    }
}

fn variety(value: &Value) -> String {
    let detail = match value {
        Value::Number(number) => {
            format!("{:?}", number.as_f64().and_then(|it| it.partial_cmp(&0.0)))
        }
        Value::String(text) => {
            format!("{} {} {}", text.is_empty(), text.is_ascii(), text.parse::<f64>().is_ok())
        }
        Value::Array(items) => items.len().min(2).to_string(),
        Value::Object(map) => {
            map.keys().next().filter(|key| key.starts_with('@')).cloned().unwrap_or_default()
        }
        _ => String::new(),
    };
    format!("{} {detail}", type_of(value))
}

/// Entries and bytes, leaving out what objects hold.
fn plain_size(value: &Value) -> usize {
    match value {
        Value::String(text) => text.len(),
        Value::Array(items) => 1 + items.iter().map(plain_size).sum::<usize>(),
        Value::Object(map) if !map.contains_key("@object") => {
            1 + map.values().map(plain_size).sum::<usize>()
        }
        _ => 1,
    }
}
