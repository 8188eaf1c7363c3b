//! Follows SQL statements along a tape, and names what is bound to them or fetched from them by its
//! column. It knows the shapes that drivers have in common, and no driver.

use super::naming::{Name, Named, Naming, mentions, stronger};
use super::sql::{self, Statement};
use super::walk::{Visitor, Walk};
use crate::model::{Array, Ending, Exchange, ExchangeKind, Key, Node, NodeKind, Value};
use asis_shim::secrecy::Secrecy;
use std::collections::HashMap;
use std::sync::Arc;

/// The names of a statement's placeholders and of the places in its rows.
#[derive(Default)]
struct Columns {
    placeholders: Vec<(Vec<u8>, Name)>,
    /// None where the statement does not say.
    row: Option<Vec<Name>>,
}

impl Columns {
    fn of(statement: &Statement, naming: &Naming) -> Self {
        let name = |column: &&[u8]| naming.within(&None, "column", column);
        let placeholders = statement.placeholders.iter();
        let strongest = |names: &Vec<&[u8]>| names.iter().map(name).fold(None, stronger);
        Self {
            placeholders: placeholders
                .map(|(it, of)| (it[1..].into(), of.as_ref().and_then(name)))
                .collect(),
            row: statement.columns.as_ref().map(|all| all.iter().map(strongest).collect()),
        }
    }

    fn placeholder(&self, key: &Key) -> Name {
        let found = match key {
            Key::Text(name) => {
                self.placeholders.iter().find(|it| it.0 == name.strip_prefix(b":").unwrap_or(name))
            }
            Key::Int(at) => {
                let number = at.saturating_add(1).to_string().into_bytes();
                let numbered = self.placeholders.iter().find(|it| it.0 == number);
                numbered.or_else(|| self.placeholders.get(usize::try_from(*at).ok()?))
            }
        };
        found.and_then(|it| it.1.clone())
    }

    /// A value of a column that nothing names counts if it is noise.
    fn place(&self, at: usize) -> Name {
        let unknown = Named { holder: "column", name: b"*".into(), secrecy: Secrecy::Possible };
        self.row.as_ref().map_or_else(|| Some(Arc::new(unknown)), |row| row.get(at).cloned()?)
    }
}

fn entries(array: &Array) -> impl Iterator<Item = (Key, &Value)> {
    let key = |at: usize| array.keys.get(at).cloned().unwrap_or(Key::Int(at as i64));
    array.values.iter().enumerate().map(move |(at, value)| (key(at), value))
}

/// What a reference among `nodes` holds, or else the value itself.
fn behind<'a>(value: &'a Value, nodes: &'a [Node]) -> &'a Value {
    let node =
        nodes.iter().find(|it| *value == Value::Node(it.id) && it.kind == NodeKind::Reference);
    node.and_then(|it| it.state.first()).map_or(value, |(_, held)| held)
}

/// The values that an exchange binds, each with its placeholder's name or its place from 0.
fn bound(exchange: &Exchange) -> Vec<(Key, &Value)> {
    let Exchange { name, given, .. } = exchange;
    let arguments = given.arguments.iter().map(|it| behind(&it.value, &given.nodes));
    let arguments = Vec::from_iter(arguments.filter(|it| !matches!(it, Value::Node(_))));
    let in_order = |values: &[_]| Vec::from_iter((0..).map(Key::Int).zip(values.iter().copied()));
    match arguments[..] {
        [_, ref values @ ..] if name.ends_with(b"bind_param") => in_order(values),
        [Value::Int(at), value, ..] if mentions(name, &["bind"]) => {
            vec![(Key::Int(at.saturating_sub(1)), value)]
        }
        [Value::Text(key), value, ..] if mentions(name, &["bind"]) => {
            vec![(Key::Text(key.clone()), value)]
        }
        [.., Value::Array(values)] => entries(values).collect(),
        // The variables that were bound earlier, as they are now.
        ref values if name.ends_with(b"execute") => in_order(values),
        _ => Vec::new(),
    }
}

/// Visits a row, a list of rows, or one column of either.
fn rows(value: &Value, column: usize, columns: &Columns, visit: &mut impl FnMut(&Value, Name)) {
    let Value::Array(array) = value else { return visit(value, columns.place(column)) };
    let is_one_row = columns.row.as_ref().is_some_and(|row| row.len() == array.values.len());
    for (key, value) in entries(array) {
        match (key, value) {
            (_, Value::Array(_)) => rows(value, 0, columns, visit),
            (Key::Int(at), _) => {
                let own = columns.place(at as usize);
                visit(value, if is_one_row { own } else { stronger(own, columns.place(column)) });
            }
            (Key::Text(_), _) => {}
        }
    }
}

pub fn visit(tape: &[&Exchange], naming: &Naming, visitor: &mut impl Visitor) {
    let mut open: HashMap<i64, Arc<Columns>> = HashMap::new();
    for exchange in tape.iter().filter(|it| it.kind != ExchangeKind::Hash) {
        let Exchange { given, outcome, .. } = exchange;
        let handles = |nodes: &[Node]| Vec::from_iter(nodes.iter().filter_map(Node::handle));
        let mut stated = None;
        for argument in &given.arguments {
            if let Value::Text(text) = &argument.value
                && let Some(statement) = sql::parse(text)
            {
                stated = Some(Arc::new(Columns::of(&statement, naming)));
            }
        }
        let subject = handles(&given.nodes).first().copied();
        let Some(columns) = stated.clone().or_else(|| open.get(&subject?).cloned()) else {
            continue;
        };
        // A result may also be asked of the connection afterwards.
        let holders =
            handles(&outcome.nodes).into_iter().chain(subject.filter(|_| stated.is_some()));
        open.extend(holders.map(|handle| (handle, columns.clone())));

        let mut visit = |value: &Value, name: Name| {
            if name.is_some() {
                Walk::new(naming).value(value, &name, visitor);
            }
        };
        for (key, value) in bound(exchange) {
            visit(behind(value, &given.nodes), columns.placeholder(&key));
        }
        let gives_rows =
            exchange.kind == ExchangeKind::Fetch || mentions(&exchange.name, &["single"]);
        if let (true, Ending::Return(result)) = (gives_rows, &outcome.ending) {
            let asked = given.arguments.iter().find(|it| it.name == b"column").map(|it| &it.value);
            let column = if let Some(&Value::Int(at)) = asked { at as usize } else { 0 };
            rows(result, column, &columns, &mut visit);
            let filled = outcome.nodes.iter().filter(|it| it.kind == NodeKind::Reference);
            for (at, (_, value)) in filled.filter_map(|it| it.state.first()).enumerate() {
                visit(value, columns.place(at));
            }
        }
    }
}
