//! What the source and the other observations suggest as input.

use super::input::{Fragment, Input};
use crate::mutate::Target;
use asis_source::outline::declarations;
use asis_source::syntax::{Kind, Node};
use std::collections::{HashMap, HashSet};
use std::ops::Range;

/// Of the values seen in one slot, so many are kept.
const FRAGMENTS: usize = 32;

pub struct Parameter {
    pub name: String,
    /// The members of its declared type, in lower case. Empty if it has none.
    pub types: Vec<String>,
    pub is_optional: bool,
    /// It is neither variadic nor a reference.
    pub is_plain: bool,
}

/// The literals and names in the code around a mutant. Those nearest to it are there most often.
#[derive(Default)]
pub struct Nearby {
    pub numbers: Vec<f64>,
    pub texts: Vec<String>,
    /// Such as `Suit::Hearts`.
    pub members: Vec<(String, String)>,
    /// How often each variable and property is named.
    pub names: HashMap<String, usize>,
}

#[derive(Default)]
pub struct Hints {
    /// By function.
    pub parameters: HashMap<String, Vec<Parameter>>,
    /// By slot.
    pub fragments: HashMap<String, Vec<Fragment>>,
    /// Strings that were passed, by the parameter's or property's name alone.
    pub texts: HashMap<String, Vec<String>>,
    /// Declarations, by their name alone.
    constants: HashMap<String, Vec<Node>>,
}

impl Hints {
    pub fn new(targets: &[Target]) -> Self {
        let mut hints = Self::default();
        for target in targets {
            for constant in target.source.tree.all().filter(|it| it.kind == Kind::Constant) {
                hints.constants.entry(constant.name.clone()).or_default().push(constant.clone());
            }
            for (name, function) in declarations(&target.source.tree) {
                let parameters =
                    function.each(Kind::Parameter).map(|it| Self::parameter(target, it));
                hints.parameters.insert(name, parameters.collect());
            }
        }
        hints
    }

    fn parameter(target: &Target, node: &Node) -> Parameter {
        let declared =
            node.child(Kind::Type).map(|it| it.name.replace('?', "null|")).unwrap_or_default();
        let head = target.source.text(&node.span).split('$').next().unwrap_or_default().trim_end();
        let default =
            node.children.iter().find(|it| !matches!(it.kind, Kind::Type | Kind::Attribute));
        let mut types: Vec<String> = declared.split_terminator('|').map(String::from).collect();
        types.extend(
            (!types.is_empty() && default.is_some_and(|it| it.name == "null"))
                .then(|| "null".into()),
        );
        Parameter {
            name: node.name.clone(),
            types,
            is_optional: default.is_some(),
            is_plain: !head.ends_with(['&', '.']),
        }
    }

    pub fn learn(&mut self, input: &Input) {
        let mut slots = HashSet::new();
        for position in input.positions().iter().take(200).filter(|it| slots.insert(&it.slot)) {
            let (value, known) =
                (input.get(position), self.fragments.entry(position.slot.clone()).or_default());
            if known.len() < FRAGMENTS {
                known.extend(input.fragment(value).filter(|fragment| !known.contains(fragment)));
            }
            if let Some(text) = value.as_plain().filter(|it| it.len() < 400) {
                let known = self.texts.entry(position.name.clone()).or_default();
                known.extend(
                    (known.len() < 4 * FRAGMENTS && !known.iter().any(|it| it == text))
                        .then(|| text.into()),
                );
            }
        }
    }

    pub fn nearby(&self, target: &Target, span: &Range<usize>) -> Nearby {
        let (mut nearby, mut node) = (Nearby::default(), &target.source.tree);
        let holds = |it: &&Node| it.span.start <= span.start && span.end <= it.span.end;
        let mut holders = Vec::new();
        while let Some(inner) = node.children.iter().find(holds) {
            node = inner;
            holders.extend(
                (inner.is_statement() || inner.is_function() || inner.kind == Kind::Class)
                    .then_some(inner),
            );
        }
        // Each wider holder counts for less, down to once.
        for (holder, times) in
            holders.iter().rev().zip([8, 4, 2, 2].into_iter().chain(std::iter::repeat(1)))
        {
            let times = if holder.span.len() > 2000 { 1 } else { times };
            if holder.span.len() < 20_000 {
                (0..times).for_each(|_| self.collect(holder, &mut nearby, true));
            }
        }
        nearby
    }

    fn collect(&self, holder: &Node, nearby: &mut Nearby, follows: bool) {
        for node in holder.all().take(if follows { usize::MAX } else { 64 }) {
            match (node.kind, &node.children[..]) {
                (Kind::Int | Kind::Float, _) => nearby.numbers.extend(node.name.parse::<f64>()),
                (Kind::Text, _) if node.name.len() <= 80 => nearby.texts.push(node.name.clone()),
                (Kind::Variable | Kind::Property, _) => {
                    *nearby.names.entry(node.name.clone()).or_default() += 1
                }
                (Kind::ClassMember, [class, member]) => {
                    nearby.members.push((class.name.clone(), member.name.clone()))
                }
                (Kind::Name, _) if follows && !node.name.contains(char::is_lowercase) => {
                    let declared = self.constants.get(node.name.as_str()).into_iter().flatten();
                    declared.take(2).for_each(|constant| self.collect(constant, nearby, false));
                }
                _ => {}
            }
        }
    }
}
