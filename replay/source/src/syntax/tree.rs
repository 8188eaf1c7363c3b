//! The nodes of the tree. Each kind's comment gives its `name`, and then its children.

use std::ops::Range;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// Statements.
    File,
    /// The namespace; its statements, if it has braces.
    Namespace,
    /// `use` or `declare`.
    Preamble,
    /// Also a trait, enum or interface. Its name, if any; attributes, a parent and members.
    Class,
    /// The class that is extended, as written.
    Parent,
    /// Its name, as written.
    Attribute,
    /// A constant, property or enum case: its name; its value.
    Constant,
    /// Also a method. Its name; attributes, a `Name`, parameters, a `Type` and the body.
    Function,
    /// `function` or `fn`; as a function, without the `Name`.
    Closure,
    /// A property's `get` or `set`; its body.
    Hook,
    /// Its name; a `Type` and the default.
    Parameter,
    /// The type in lower case, without spaces.
    Type,
    Block,
    /// The expression that is a whole statement.
    Statement,
    Return,
    /// Conditions and branches in turn.
    If,
    While,
    /// The body and the condition.
    DoWhile,
    /// Expressions, with the last of the middle part in a `Condition`, and the body.
    For,
    Condition,
    /// The subject, the key if any, the value and the body.
    Foreach,
    /// The subject and the cases.
    Switch,
    /// `case` and its value, or `default`; and statements.
    Case,
    /// `break` or `continue`; the depth.
    Jump,
    /// `finally` if it has one; the body, the catches and that block.
    Try,
    /// A `Type` for each class, and the body.
    Catch,
    OtherStatement,

    /// The value, in decimal.
    Int,
    Float,
    /// A string without variables: its value.
    Text,
    /// A string with variables: those.
    Template,
    /// `true`, `false` or `null`.
    Keyword,
    /// Its name, without `$`.
    Variable,
    /// A function, class, constant or member, as written.
    Name,
    /// The operator; the target and the value.
    Assign,
    /// The operator in lower case, also `??` and `instanceof`; both sides.
    Binary,
    /// The operator, also `clone`, `throw` and `@`; the operand.
    Prefix,
    Postfix,
    /// The type; the operand.
    Cast,
    /// The condition, the first branch unless it is `?:`, and the second.
    Ternary,
    Parentheses,
    /// The function in lower case without its namespace, if it is named; the callee and arguments.
    Call,
    /// The method in lower case, if it is named; the object, the method and arguments.
    MethodCall,
    /// The same with a class.
    StaticCall,
    /// The class and arguments.
    New,
    /// `...` if it is unpacked, or its name; the value.
    Argument,
    /// Its name, if it is written out; the object and the name.
    Property,
    /// A constant or static property: the class and the member.
    ClassMember,
    /// The array, and the key if any.
    Index,
    /// Also `list()`: items.
    Array,
    /// `...` if it is unpacked; the key if any, and the value.
    Item,
    /// The subject and the arms.
    Match,
    /// Conditions, and the result.
    Arm,
    /// The key if any, and the value.
    Yield,
    OtherExpression,
}

#[derive(Clone, Debug)]
pub struct Node {
    pub kind: Kind,
    pub name: String,
    pub span: Range<usize>,
    /// In the order of the source.
    pub children: Vec<Node>,
}

impl Node {
    /// This node and all within it, each before its children.
    pub fn all(&self) -> impl Iterator<Item = &Node> {
        let mut waiting = vec![self];
        std::iter::from_fn(move || {
            let node = waiting.pop()?;
            waiting.extend(node.children.iter().rev());
            Some(node)
        })
    }

    pub fn each(&self, kind: Kind) -> impl Iterator<Item = &Node> {
        self.children.iter().filter(move |child| child.kind == kind)
    }

    pub fn child(&self, kind: Kind) -> Option<&Node> {
        self.each(kind).next()
    }

    pub fn is(&self, kind: Kind, names: &[&str]) -> bool {
        self.kind == kind && names.contains(&self.name.as_str())
    }

    /// Without the parentheses around it.
    pub fn inner(&self) -> &Node {
        if self.kind == Kind::Parentheses { self.children[0].inner() } else { self }
    }

    /// The values that a call passes.
    pub fn arguments(&self) -> Vec<&Node> {
        self.each(Kind::Argument).filter_map(|argument| argument.children.first()).collect()
    }

    pub fn is_call(&self) -> bool {
        matches!(self.kind, Kind::Call | Kind::MethodCall | Kind::StaticCall)
    }

    pub fn is_function(&self) -> bool {
        matches!(self.kind, Kind::Function | Kind::Closure | Kind::Hook)
    }

    /// The hooks of a property, or of those that a constructor promotes, with names such as `$gross.get`.
    pub fn hooks(&self) -> impl Iterator<Item = (String, &Node)> {
        let properties = self.each(Kind::Parameter).chain([self]);
        properties.flat_map(|property| {
            property
                .each(Kind::Hook)
                .map(|hook| (format!("${}.{}", property.name, hook.name), hook))
        })
    }

    pub fn is_statement(&self) -> bool {
        use Kind::*;
        matches!(self.kind, Block | Statement | Return | Jump | OtherStatement | Try | Catch)
            || matches!(self.kind, If | While | DoWhile | For | Foreach | Switch | Case)
    }
}
