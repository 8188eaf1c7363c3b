//! An observation in a line of words, for comments, test names and the terminal.

use crate::{Change, Ending, Group, Head, Node, NodeId, Observation, Seal, Text, Value, literal};

/// A value is cut at about this many characters.
const LONGEST: usize = 60;

/// A class or function without its namespace.
pub fn short_name(name: &str) -> &str {
    match name.starts_with("class@anonymous") {
        true => "anonymous",
        false => name.rsplit('\\').next().unwrap_or(name),
    }
}

fn cut(text: String) -> String {
    match text.char_indices().nth(LONGEST) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text,
    }
}

/// `$this` or the parameter, if `id` is what it was given.
fn given_name(of: &Observation, id: NodeId) -> Option<String> {
    let is_it = |value: &Value| value.node_id() == Some(id);
    match of.given.this.as_ref().is_some_and(is_it) {
        true => Some("$this".into()),
        false => of.given.arguments.iter().find(|it| is_it(it.1)).map(|it| format!("${}", it.0)),
    }
}

pub fn value(of: &Observation, shown: &Value) -> String {
    cut(nested(of, shown, 3))
}

fn quoted(text: &Text) -> String {
    literal::text(text).unwrap_or_else(|| literal::string(text.as_str().as_bytes()))
}

fn nested(of: &Observation, shown: &Value, levels: usize) -> String {
    let inner =
        |value: &Value| if levels == 0 { "…".into() } else { nested(of, value, levels - 1) };
    let list = |items: &mut dyn Iterator<Item = String>| {
        format!("[{}]", items.take(LONGEST / 3 + 1).collect::<Vec<_>>().join(", "))
    };
    match shown {
        Value::Pointer(_) | Value::Node(_) => match of.definition(shown).map(|it| &it.head) {
            Some(Head::Reference(target)) => format!("&{}", inner(target)),
            Some(Head::Closure(_)) => "Closure".into(),
            Some(Head::Object(class) | Head::Opaque(class)) => short_name(class.as_str()).into(),
            None => "object".into(),
        },
        Value::List(items) => list(&mut items.iter().map(inner)),
        Value::Cursor(cursor) => nested(of, &cursor.array, levels),
        Value::Map(map) => list(&mut map.iter().map(|(key, item)| {
            format!("{} => {}", literal::key(key).unwrap_or_default(), inner(item))
        })),
        Value::Text(text) => quoted(text),
        _ => literal::of(shown).unwrap_or_else(|| literal::string(b"")),
    }
}

/// The class that a static method or `new` is called on, and the function's or method's own name.
pub fn target(of: &Observation) -> (Option<&str>, &str) {
    match of.function().rsplit_once("::") {
        Some((class, method)) => {
            (Some(of.given.class.as_ref().map_or(class, Text::as_str)), method)
        }
        None => (None, of.function()),
    }
}

pub fn is_new(of: &Observation) -> bool {
    of.given.this.is_none() && target(of).1.eq_ignore_ascii_case("__construct")
}

/// Such as `GET /cart`, or `cron.php --daily`.
fn request(of: &Observation) -> String {
    cut(of.request_line().unwrap_or_else(|| {
        let words = match of.given.state.get(Group::Globals, "argv") {
            Some(Value::List(words)) => &words[..],
            _ => &[],
        };
        let words = words.iter().skip(1).filter_map(Value::as_text);
        Vec::from_iter([&of.function].into_iter().chain(words).map(Text::as_str)).join(" ")
    }))
}

/// A step as a call of its own, with the classes of the objects that earlier steps made.
pub fn step(of: &Observation, position: usize) -> Observation {
    let mut call = Observation { seal: of.seal.clone(), ..of.steps[position].as_call() };
    let named = of.steps[position].ids();
    for mut earlier in of.steps[..position].iter().cloned() {
        earlier.visit(&mut |_, content| {
            content.each_node(&mut |id, node| {
                let id = id.filter(|it| named.contains(it));
                id.map(|id| call.given.objects.entry(id).or_insert(Node::new(node.head.clone())));
            });
        });
    }
    call
}

/// The step for which a story is filed under its function.
pub fn main_step(of: &Observation) -> Observation {
    let position = of.steps.iter().rposition(|it| it.callee == of.function);
    step(of, position.unwrap_or(of.steps.len() - 1))
}

/// Such as `Cart->total(), among 4 calls`.
fn story(of: &Observation) -> String {
    match (of.steps.iter().filter(|it| !it.is_load()).count(), of.is_request()) {
        (1, true) => format!("the call of {}", of.function),
        (count, true) => format!("{count} calls of {}", of.function),
        (1, false) => call(&main_step(of)),
        (count, false) => format!("{}, among {count} calls", call(&main_step(of))),
    }
}

/// Such as `Cart->add('tea', units: 2)`.
pub fn call(of: &Observation) -> String {
    match &of.seal {
        Some(Seal::Whole { title: Some(title) } | Seal::Stub { call: title, .. }) => {
            return cut(title.clone());
        }
        Some(Seal::Whole { title: None }) if of.is_request() => {
            return format!("{} …", of.function);
        }
        _ if of.is_story() => return story(of),
        None if of.is_request() => return request(of),
        _ => {}
    }
    let argument = |(name, given): (&Text, &Value)| match of.is_named(name) {
        true => format!("{name}: {}", value(of, given)),
        false => value(of, given),
    };
    let arguments = match of.is_sealed() && !of.given.arguments.is_empty() {
        true => "…".into(),
        false => Vec::from_iter(of.given.arguments.iter().map(argument)).join(", "),
    };
    let callee = match (&of.given.this, target(of)) {
        (Some(this), (_, method)) => format!("{}->{method}", value(of, this)),
        (None, (Some(class), _)) if is_new(of) => format!("new {}", short_name(class)),
        (None, (Some(class), method)) => format!("{}::{method}", short_name(class)),
        (None, (None, function)) => short_name(function).into(),
    };
    format!("{callee}({arguments})")
}

/// The properties of the object that the call is made on, such as `items: ['tea'], code: null`.
pub fn receiver(of: &Observation) -> Option<String> {
    let this = of.definition(of.given.this.as_ref().filter(|_| !of.is_sealed())?)?;
    let properties = this.members.properties.iter().filter(|(name, _)| name.plain().is_some());
    let properties = properties.map(|(name, held)| format!("{name}: {}", value(of, held)));
    Some(Vec::from_iter(properties.take(8)).join(", ")).filter(|text| !text.is_empty())
}

/// As much of a sealed outcome as anyone may know.
fn sealed_outcome(of: &Observation) -> String {
    match (&of.outcome.ending, &of.outcome.response) {
        (Ending::Throw { class: Some(class), .. }, _) => {
            format!("throws {}", short_name(class.as_str()))
        }
        (_, Some(response)) => format!("responds {}", response.status),
        (Ending::Exit(status), _) => format!("exits with status {status}"),
        (Ending::Fatal(_), _) => "ends in a fatal error".into(),
        (Ending::Return(Value::Bool(answer)), _) => format!("returns {answer}"),
        _ => "has a sealed outcome".into(),
    }
}

fn ending(of: &Observation) -> Option<String> {
    Some(match (&of.outcome.ending, &of.outcome.response) {
        (Ending::Throw { class: Some(class), thrown }, _) => {
            let message = of.definition(thrown).and_then(|it| it.members.properties.get("message"));
            let message = message.map(|message| format!(" {}", value(of, message)));
            format!("throws {}{}", short_name(class.as_str()), message.unwrap_or_default())
        }
        (_, Some(response)) => format!("responds {}", response.status),
        (Ending::Exit(status), _) => format!("exits with status {status}"),
        (Ending::Fatal(message), _) => format!("ends in a fatal error {}", cut(quoted(message))),
        (Ending::Return(Value::Null) | Ending::Throw { .. } | Ending::Suspended, _) => return None,
        (Ending::Return(output), _) => {
            let given = output.node_id().and_then(|id| given_name(of, id));
            let verb = if is_new(of) { "builds" } else { "returns" };
            format!("{verb} {}", given.unwrap_or_else(|| value(of, output)))
        }
    })
}

/// What came of the call, most telling first: `returns 3`, `changes $this->items`…
pub fn outcome(of: &Observation) -> Vec<String> {
    match &of.seal {
        Some(Seal::Stub { outcome, .. }) => return vec![outcome.clone()],
        _ if of.is_story() && of.is_request() => return vec!["go as they did".into()],
        _ if of.is_story() => return outcome(&main_step(of)),
        Some(Seal::Whole { .. }) => return vec![sealed_outcome(of)],
        None => {}
    }
    let (outcome, mut parts) = (&of.outcome, Vec::new());
    let listed = |verb: &str, names: Vec<String>| {
        (!names.is_empty()).then(|| cut(format!("{verb} {}", names.join(", "))))
    };
    if !outcome.yields.is_empty() {
        let pairs = outcome.yields.iter().take(LONGEST).map(|pair| Value::List(pair.into()));
        parts.push(format!("yields {}", value(of, &Value::List(pairs.collect()))));
    }
    parts.extend(ending(of));
    let mut names = Vec::from_iter(outcome.changes.iter().flat_map(|it| changed(of, *it.0, it.1)));
    names.dedup();
    parts.extend(listed("changes", names));
    let names = outcome.state_changes.groups().flat_map(|(group, held)| {
        let sign = if group == Group::Globals { "$" } else { "" };
        let names = held.as_map().into_iter().flat_map(|it| it.keys());
        names.map(move |name| format!("{sign}{}", short_name(name.as_str())))
    });
    parts.extend(listed("changes", names.collect()));
    let effects = of.exchanges().filter(|it| it.is_required());
    let mut effects = Vec::from_iter(effects.filter_map(|it| it.callee.plain().map(String::from)));
    effects.dedup();
    parts.extend(listed("calls", effects));
    let printed = Some(&outcome.printed).filter(|it| !it.is_empty());
    parts.extend(printed.map(|it| format!("prints {}", cut(quoted(it)))));
    parts.extend(outcome.warnings.first().map(|it| format!("warns {}", cut(quoted(it)))));
    if parts.is_empty() {
        let is_suspended = outcome.ending == Ending::Suspended;
        parts.push(if is_suspended { "gives a generator" } else { "returns null" }.into());
    }
    parts
}

fn changed(of: &Observation, id: NodeId, change: &Change) -> Vec<String> {
    let Some(name) = given_name(of, id) else { return vec!["what it holds".into()] };
    match change {
        Change::Members(it)
            if it.internals.is_empty() && it.properties.keys().all(|it| it.plain().is_some()) =>
        {
            it.properties.keys().map(|property| format!("{name}->{property}")).collect()
        }
        _ => vec![name],
    }
}

/// The call and its outcome.
pub fn sentence(of: &Observation) -> String {
    format!("{} {}", call(of), outcome(of).join(" and "))
}
