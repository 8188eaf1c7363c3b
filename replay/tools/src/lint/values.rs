//! What can be told, without running a test, of the values in its variables.

use asis_source::syntax::{Kind, Node, Source};
use std::collections::{HashMap, HashSet};

/// How many assignments a value is followed through.
const STEPS: usize = 8;

/// The start of `$a->b()->c()`, and its calls and properties in order.
pub fn chain(mut node: &Node) -> (&Node, Vec<&Node>) {
    let mut links = Vec::new();
    while matches!(node.kind, Kind::MethodCall | Kind::Property) {
        links.push(node);
        node = node.children[0].inner();
    }
    links.reverse();
    (node, links)
}

/// The variable that an assignment to `target` changes.
fn base(target: &Node) -> &Node {
    if target.kind == Kind::Index { base(&target.children[0]) } else { target }
}

pub struct Values<'a> {
    pub source: &'a Source,
    pub test: &'a Node,
    /// The variables that are set once, by a statement of the test's own block.
    fixed: HashMap<&'a str, &'a Node>,
    /// Those that the code is handed, and so may change through a reference.
    passed: HashSet<&'a str>,
}

impl<'a> Values<'a> {
    pub fn of(source: &'a Source, test: &'a Node) -> Self {
        let mut writes: HashMap<&str, usize> = HashMap::new();
        let mut passed = HashSet::new();
        for node in test.all() {
            let targets = match node.kind {
                Kind::Assign if node.name == "=&" => &node.children[..],
                Kind::Assign | Kind::Postfix => &node.children[..1],
                Kind::Prefix if ["++", "--"].contains(&&*node.name) => &node.children,
                Kind::Foreach => &node.children[..node.children.len() - 1],
                Kind::OtherStatement => &node.children,
                Kind::Item if source.text(&node.span).contains("&$") => &node.children,
                _ => &[],
            };
            for target in targets.iter().flat_map(|it| base(it).all()) {
                *writes.entry(&target.name).or_default() +=
                    usize::from(target.kind == Kind::Variable);
            }
            let is_check = node.name.starts_with("assert") || node.name == "expect";
            if (node.is_call() && !is_check) || node.kind == Kind::New {
                passed.extend(node.arguments().into_iter().map(|it| base(it).name.as_str()));
            }
        }
        let statements =
            test.child(Kind::Block).into_iter().flat_map(|it| it.each(Kind::Statement));
        let assignments =
            statements.map(|it| &it.children[0]).filter(|it| it.is(Kind::Assign, &["="]));
        // An included file can set any variable.
        let is_open = test.all().any(|it| {
            let starts = |word: &&str| source.text(&it.span).starts_with(word);
            it.kind == Kind::OtherExpression && ["include", "require", "eval"].iter().any(starts)
        });
        let fixed = assignments
            .map(|it| (&it.children[0], &it.children[1]))
            .filter(|(target, _)| {
                target.kind == Kind::Variable && writes[&*target.name] == 1 && !is_open
            })
            .map(|(target, value)| (target.name.as_str(), value))
            .collect();
        Self { source, test, fixed, passed }
    }

    /// The expression that gave a variable, or an item of it, its value; or else the node itself.
    pub fn origin(&self, node: &'a Node) -> &'a Node {
        self.follow(node, STEPS)
    }

    fn follow(&self, node: &'a Node, steps: usize) -> &'a Node {
        let node = node.inner();
        let next = match (node.kind, &node.children[..]) {
            _ if steps == 0 => None,
            (Kind::Variable, _) => self.fixed.get(&*node.name).copied(),
            (Kind::Index, [array, key]) => self.item(self.follow(array, steps - 1), key),
            _ => None,
        };
        next.map_or(node, |next| self.follow(next, steps - 1))
    }

    /// An item of an array that is written out.
    pub fn item(&self, array: &'a Node, key: &Node) -> Option<&'a Node> {
        let has_key = |(position, item): &(usize, &Node)| match &item.children[..] {
            [own, _] => self.source.gist(own) == self.source.gist(key),
            _ => key.kind == Kind::Int && key.name == position.to_string(),
        };
        array.each(Kind::Item).enumerate().find(has_key)?.1.children.last()
    }

    /// Whether both are one variable, or were written in the same way.
    pub fn are_alike(&self, first: &'a Node, second: &'a Node) -> bool {
        let (one, other) = (self.origin(first), self.origin(second));
        let is_plain =
            one.all().all(|it| !it.is_call() && !matches!(it.kind, Kind::New | Kind::Property));
        std::ptr::eq(one, other) || (is_plain && self.source.gist(one) == self.source.gist(other))
    }

    /// Whether it is made of the test's own literals alone.
    pub fn is_own(&self, node: &'a Node) -> bool {
        self.is_own_within(node, STEPS)
    }

    fn is_own_within(&self, node: &'a Node, steps: usize) -> bool {
        use Kind::*;
        let origin = self.origin(node);
        let Some(steps) = steps.checked_sub(usize::from(!std::ptr::eq(origin, node))) else {
            return false;
        };
        let is_plain = matches!(
            origin.kind,
            Int | Float | Text | Keyword | Array | Item | Binary | Prefix | Template
        );
        is_plain && origin.children.iter().all(|it| self.is_own_within(it, steps))
    }

    pub fn is_passed(&self, node: &Node) -> bool {
        node.all().any(|it| it.kind == Kind::Variable && self.passed.contains(&*it.name))
    }
}
