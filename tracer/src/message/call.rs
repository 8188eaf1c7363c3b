//! Assembles a call from its items.

use super::tape::Tape;
use super::value::Values;
use crate::ProjectRoot;
use crate::model::{
    Argument, Call, Effect, Ending, Exchange, ExchangeKind, Function, FunctionKind, Gap, Given,
    Node, NodeKind, Outcome, Parameter, Root, Value,
};
use asis_shim::session::Limits;
use asis_shim::wire::{self, Cursor, Item};

/// The shim stops copying a call once it has passed the limit, so one may overshoot a little.
const MAX_BYTES: usize = 2 * Limits::MAX.call_bytes;

/// A call whose items are not yet decoded, so that an unwanted one costs next to nothing.
pub struct CallMessage<'a> {
    pub slot: usize,
    pub signature: u64,
    pub items: &'a [u8],
}

impl CallMessage<'_> {
    /// Needs [`crate::STACK_BYTES`] of stack.
    pub fn decode(&self, function: &Function, root: &ProjectRoot) -> Option<Call> {
        if self.items.len() > MAX_BYTES {
            return None;
        }
        let mut items = Items::read(self.items, &function.parameters, false)?;
        std::mem::take(&mut items.tape).tie(&mut items.given, &mut items.outcome);
        let Items { mut given, mut outcome, .. } = items;
        given.strict = given.strict && throws_type_error(&given, &outcome);
        outcome.gaps.sort();
        outcome.gaps.dedup();
        let mut call =
            Call { function: function.clone(), signature: self.signature, given, outcome };
        call.visit_texts(&mut |text| root.mark(text));
        if function.kind == FunctionKind::Script && !root.path().is_empty() {
            call.given.state.push((Root::Project, Value::Text(root.path().into())));
        }
        Some(call)
    }
}

struct Items<'a> {
    values: Values<'a>,
    given: Given,
    outcome: Outcome,
    tape: Tape,
    is_exchange: bool,
}

impl<'a> Items<'a> {
    fn read(bytes: &'a [u8], parameters: &[Parameter], is_exchange: bool) -> Option<Self> {
        let (values, (given, outcome, tape)) =
            (Values { from: Cursor(bytes), last_node: 0 }, Default::default());
        let mut items = Self { values, given, outcome, tape, is_exchange };
        items.read_given(parameters)?;
        items.read_outcome()?;
        Some(items)
    }

    fn read_root(&mut self) -> Option<(Root, Value)> {
        let (kind, name) =
            (wire::VariableKind::from_code(self.values.int()?)?, self.values.text()?);
        let root = match kind {
            wire::VariableKind::Setting => Root::Setting(name),
            wire::VariableKind::Global => Root::Global(name),
            wire::VariableKind::Property => Root::Property(name),
            wire::VariableKind::Static => Root::Variable(name),
            wire::VariableKind::Constant => Root::Constant(name),
            wire::VariableKind::Local => Root::Local(name),
            wire::VariableKind::Types => Root::Types,
            wire::VariableKind::Php => Root::Php(name),
            wire::VariableKind::Hidden => Root::Hidden(name),
        };
        Some((root, self.values.value()?))
    }

    fn read_exchange(&mut self) -> Option<()> {
        let kind = exchange_kind(wire::ExchangeKind::from_code(self.values.int()?)?);
        let (name, bytes) = (self.values.text()?, self.values.text()?);
        if bytes.is_empty() {
            return self.tape.skip();
        }
        let Items { mut given, mut outcome, tape, .. } = Items::read(&bytes, &[], true)?;
        tape.mark_opaque(given.nodes.iter_mut().chain(&mut outcome.nodes));
        for (position, argument) in given.arguments.iter_mut().enumerate() {
            if !std::mem::take(&mut argument.by_name) {
                argument.name = position.to_string().into();
            }
        }
        self.tape.push(Exchange { kind, name, inner: 0, given, outcome })
    }

    fn read_given(&mut self, parameters: &[Parameter]) -> Option<()> {
        let mut position = 0;
        loop {
            let Self { values, given, .. } = self;
            match Item::from_code(values.from.byte()?)? {
                Item::Outcome => break,
                Item::This => given.this = Some(values.value()?),
                Item::Class => given.class = Some(values.text()?),
                Item::Argument => {
                    let name = match parameters.get(position) {
                        Some(parameter) if !parameter.is_variadic => parameter.name.clone(),
                        _ => position.to_string().into_bytes(),
                    };
                    position += 1;
                    given.arguments.push(Argument { name, by_name: false, value: values.value()? });
                }
                Item::NamedArgument => {
                    let (name, value) = (values.text()?, values.value()?);
                    given.arguments.push(Argument { name, by_name: true, value });
                }
                Item::Variable => {
                    let (root, value) = self.read_root()?;
                    if self.given.state.iter().all(|(known, _)| *known != root) {
                        self.given.state.push((root, value));
                    }
                }
                Item::Send => given.sends.push(values.value()?),
                item @ (Item::Node | Item::State | Item::Property) => {
                    read_node_part(item, values, &mut given.nodes)?;
                }
                item => self.read_remark(item)?,
            }
        }
        let nodes = &self.given.nodes;
        let in_order = nodes.iter().zip(1..).all(|(node, id)| node.id == id);
        (in_order && self.values.last_node as usize <= nodes.len()).then_some(())
    }

    fn read_outcome(&mut self) -> Option<()> {
        while let Some(code) = self.values.from.byte() {
            let Self { values, outcome, .. } = self;
            let may_end = outcome.ending == Ending::Suspended;
            match Item::from_code(code)? {
                Item::Return if may_end => outcome.ending = Ending::Return(values.value()?),
                Item::Throw if may_end => outcome.ending = Ending::Throw(values.value()?),
                Item::Exit if may_end => outcome.ending = Ending::Exit(values.int()?),
                Item::Fatal if may_end => outcome.ending = Ending::Fatal(values.text()?),
                Item::Yield => outcome.yields.push((values.value()?, values.value()?)),
                Item::Printed => outcome.effects.push(Effect::Printed(values.text()?)),
                Item::Warning => {
                    let (level, message) = (values.int()?, values.text()?);
                    outcome.effects.push(Effect::Warning { level, message });
                }
                Item::Released => outcome.released.push(values.int()?),
                Item::Variable => {
                    let (root, value) = self.read_root()?;
                    self.outcome.effects.push(Effect::Changed(root, value));
                }
                Item::Response => {
                    let (status, headers) = (values.int()?, values.list(Values::text)?);
                    outcome.effects.push(Effect::Response { status, headers });
                }
                Item::Exchange if !self.is_exchange => self.read_exchange()?,
                Item::Enter => self.tape.enter(),
                Item::Handler => self.tape.handler(wire::HandlerPhase::from_code(values.int()?)?),
                Item::Handles => self.tape.handles = values.list(Values::int)?,
                Item::Identified => self.tape.identified.push(values.int()?),
                item @ (Item::Node | Item::State | Item::Property) => {
                    read_node_part(item, values, &mut outcome.nodes)?;
                }
                item => self.read_remark(item)?,
            }
        }
        self.outcome_ids_resolve().then_some(())
    }

    /// Reads an item that holds no PHP value, and so may stand on either side of `Outcome`.
    fn read_remark(&mut self, item: Item) -> Option<()> {
        match item {
            Item::ViaParent => self.given.via_parent = true,
            Item::Strict => self.given.strict = true,
            Item::Gap => self.outcome.gaps.push(gap(wire::Gap::from_code(self.values.int()?)?)),
            _ => return None,
        }
        Some(())
    }

    /// Whether no node appears twice, the new ones continue after the given ones, and every id
    /// that is mentioned has its node.
    fn outcome_ids_resolve(&self) -> bool {
        let given = self.given.nodes.len();
        let mut ids: Vec<usize> = self.outcome.nodes.iter().map(|node| node.id as usize).collect();
        ids.sort_unstable();
        let all = given + ids.iter().filter(|&&id| id > given).count();
        ids.is_sorted_by(|a, b| a < b)
            && ids.iter().all(|id| (1..=all).contains(id))
            && self.values.last_node as usize <= all
            && self.outcome.released.iter().all(|&id| (1..=given).contains(&(id as usize)))
    }
}

fn read_node_part(item: Item, values: &mut Values, nodes: &mut Vec<Node>) -> Option<()> {
    match item {
        Item::State => {
            let name = String::from_utf8(values.text()?).ok()?;
            nodes.last_mut()?.state.push((name, values.value()?));
        }
        Item::Property => nodes.last_mut()?.properties.push((values.text()?, values.value()?)),
        _ => nodes.push(Node {
            id: values.int()?,
            kind: node_kind(wire::NodeKind::from_code(values.int()?)?),
            label: values.text()?,
            state: Vec::new(),
            properties: Vec::new(),
        }),
    }
    Some(())
}

fn throws_type_error(given: &Given, outcome: &Outcome) -> bool {
    let Ending::Throw(Value::Node(id)) = outcome.ending else { return false };
    outcome.nodes.iter().chain(&given.nodes).any(|node| node.id == id && node.label == b"TypeError")
}

fn node_kind(kind: wire::NodeKind) -> NodeKind {
    match kind {
        wire::NodeKind::Object => NodeKind::Object,
        wire::NodeKind::Closure => NodeKind::Closure,
        wire::NodeKind::Reference => NodeKind::Reference,
        wire::NodeKind::Opaque => NodeKind::Opaque,
    }
}

fn exchange_kind(kind: wire::ExchangeKind) -> ExchangeKind {
    match kind {
        wire::ExchangeKind::Read => ExchangeKind::Read,
        wire::ExchangeKind::Fetch => ExchangeKind::Fetch,
        wire::ExchangeKind::Effect => ExchangeKind::Effect,
        wire::ExchangeKind::Hash => ExchangeKind::Hash,
        wire::ExchangeKind::Collaborator => ExchangeKind::Collaborator,
        wire::ExchangeKind::Callback => ExchangeKind::Callback,
    }
}

fn gap(gap: wire::Gap) -> Gap {
    match gap {
        wire::Gap::Output => Gap::Output,
        wire::Gap::Generator => Gap::Generator,
        wire::Gap::Delegation => Gap::Delegation,
        wire::Gap::Late => Gap::Late,
        wire::Gap::Destructor => Gap::Destructor,
        wire::Gap::Fiber => Gap::Fiber,
        wire::Gap::OpenBuffer => Gap::OpenBuffer,
        wire::Gap::Redacted => Gap::Redacted,
        wire::Gap::Pruned => Gap::Pruned,
    }
}
