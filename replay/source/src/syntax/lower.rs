//! Turns php-rs-parser's tree into ours.

use super::{Kind, Node};
use php_ast::visitor::{self as walk, Visitor};
use php_ast::*;
use std::convert::Infallible;
use std::ops::{ControlFlow, Range};

type Flow = ControlFlow<Infallible>;
const DONE: Flow = ControlFlow::Continue(());

/// The tree and the text without comments, or an offset and what is wrong there.
pub fn parse(text: &str) -> Result<(Node, String), (usize, String)> {
    let arena = bumpalo::Bump::new();
    let parsed = php_rs_parser::parse_arena(&arena, text);
    // The other errors are rules of the latest PHP, which older code may break.
    if let Some(error) = parsed.errors.iter().find(|error| error.leaves_ast_incomplete()) {
        return Err((error.span().start as usize, error.to_string()));
    }
    let mut bare = text.as_bytes().to_vec();
    parsed.comments.iter().for_each(|comment| bare[range(comment.span)].fill(b' '));
    let bare = String::from_utf8(bare).expect("comments are whole characters");
    let mut lowering = Lowering { bare: &bare, siblings: Vec::new() };
    let _ = lowering.visit_program(&parsed.program);
    let children = lowering.siblings;
    let tree = Node { kind: Kind::File, name: String::new(), span: 0..text.len(), children };
    let bare = without_doc_comments(bare, &tree);
    Ok((tree, bare))
}

/// The parser keeps these apart from the other comments, with whatever they stand before.
fn without_doc_comments(mut bare: String, tree: &Node) -> String {
    let is_literal = |node: &&Node| {
        matches!(node.kind, Kind::Text | Kind::Template)
            || (node.kind == Kind::OtherStatement && node.children.is_empty())
    };
    let mut literals = tree.all().filter(is_literal).map(|node| node.span.clone()).peekable();
    let mut at = 0;
    while let Some(start) = bare[at..].find("/**").map(|found| at + found) {
        while literals.next_if(|span| span.end <= start).is_some() {}
        at = start + 2;
        if !literals.peek().is_some_and(|span| span.contains(&start)) {
            at = bare[at..].find("*/").map_or(bare.len(), |end| at + end + 2);
            bare.replace_range(start..at, &" ".repeat(at - start));
        }
    }
    bare
}

fn range(span: Span) -> Range<usize> {
    span.start as usize..span.end as usize
}

/// The last part of a name that is written out.
fn short_name<'a>(name: &'a Expr) -> &'a str {
    match &name.kind {
        ExprKind::Identifier(name) => name.rsplit('\\').next().unwrap_or_default(),
        ExprKind::Name(name) => name.parts_slice().last().copied().unwrap_or_default(),
        _ => "",
    }
}

struct Lowering<'a> {
    bare: &'a str,
    siblings: Vec<Node>,
}

impl Lowering<'_> {
    fn add(
        &mut self,
        kind: Kind,
        name: &str,
        span: Span,
        fill: impl FnOnce(&mut Self) -> Flow,
    ) -> Flow {
        let earlier = std::mem::take(&mut self.siblings);
        fill(self)?;
        let mut children = std::mem::replace(&mut self.siblings, earlier);
        children.sort_by_key(|child| child.span.start);
        let mut span = range(span);
        span.start = children.first().map_or(span.start, |first| first.span.start.min(span.start));
        self.siblings.push(Node { kind, name: name.into(), span, children });
        DONE
    }

    fn leaf(&mut self, kind: Kind, name: &str, span: Span) -> Flow {
        self.add(kind, name, span, |_| DONE)
    }

    fn words(&self, start: u32, end: u32) -> String {
        let text = self.bare.get(start as usize..end as usize).unwrap_or_default();
        text.split_whitespace().collect::<String>().to_ascii_lowercase()
    }

    fn function(&mut self, name: Ident, span: Span, fill: impl FnOnce(&mut Self) -> Flow) -> Flow {
        self.add(Kind::Function, name.or_error(), span, |this| {
            this.leaf(Kind::Name, name.or_error(), name.span)?;
            fill(this)
        })
    }

    fn class(
        &mut self,
        class: &ClassDecl,
        span: Span,
        fill: impl FnOnce(&mut Self) -> Flow,
    ) -> Flow {
        self.add(Kind::Class, class.name.map_or("", |name| name.or_error()), span, |this| {
            if let Some(parent) = &class.extends {
                this.leaf(Kind::Parent, &parent.to_string_repr(), parent.span())?;
            }
            fill(this)
        })
    }

    fn switch(&mut self, switch: &SwitchStmt) -> Flow {
        self.visit_expr(&switch.expr)?;
        switch.body.cases.iter().try_for_each(|case| {
            let word = if case.value.is_some() { "case" } else { "default" };
            self.add(Kind::Case, word, case.span, |this| {
                case.value.iter().try_for_each(|value| this.visit_expr(value))?;
                case.body.iter().try_for_each(|statement| this.visit_stmt(statement))
            })
        })
    }

    fn for_loop(&mut self, parts: &ForStmt) -> Flow {
        let others = parts.condition.iter().rev().skip(1).chain(&*parts.init).chain(&*parts.update);
        others.into_iter().try_for_each(|part| self.visit_expr(part))?;
        if let Some(last) = parts.condition.last() {
            self.add(Kind::Condition, "", last.span, |this| this.visit_expr(last))?;
        }
        self.visit_stmt(parts.body)
    }

    fn item(&mut self, item: &ArrayElement) -> Flow {
        self.add(Kind::Item, if item.is_spread() { "..." } else { "" }, item.span, |this| {
            item.key.iter().chain([item.value()]).try_for_each(|part| this.visit_expr(part))
        })
    }

    fn kind_and_name(&self, expr: &Expr) -> (Kind, String) {
        use ExprKind as Is;
        let between = |left: &Expr, right: &Expr| self.words(left.span.end, right.span.start);
        let before = |operand: &Expr| self.words(expr.span.start, operand.span.start);
        let plain = |kind| (kind, String::new());
        match &expr.kind {
            Is::Int(value) => (Kind::Int, value.to_string()),
            Is::Float(value) => (Kind::Float, value.to_string()),
            Is::String(value) => (Kind::Text, value.to_string_lossy().into()),
            Is::Nowdoc { value, .. } => (Kind::Text, (*value).into()),
            Is::InterpolatedString(_) | Is::Heredoc { .. } | Is::ShellExec(_) => {
                plain(Kind::Template)
            }
            Is::Bool(value) => (Kind::Keyword, value.to_string()),
            Is::Null => (Kind::Keyword, "null".into()),
            Is::Variable(name) => (Kind::Variable, name.as_str().into()),
            Is::Identifier(name) => (Kind::Name, name.as_str().into()),
            Is::Name(name) => (Kind::Name, name.to_string_repr().into()),
            Is::Assign(it) => (Kind::Assign, between(it.target, it.value)),
            Is::Binary(it) => (Kind::Binary, between(it.left, it.right)),
            Is::NullCoalesce(_) => (Kind::Binary, "??".into()),
            Is::UnaryPrefix(it) => (Kind::Prefix, before(it.operand)),
            Is::Clone(it) | Is::Throw(it) | Is::ErrorSuppress(it) => (Kind::Prefix, before(it)),
            Is::UnaryPostfix(it) => (Kind::Postfix, self.words(it.operand.span.end, expr.span.end)),
            Is::Cast(kind, _) => (Kind::Cast, format!("{kind:?}")),
            Is::Ternary(_) => plain(Kind::Ternary),
            Is::Parenthesized(_) => plain(Kind::Parentheses),
            Is::FunctionCall(it) => (Kind::Call, short_name(it.name).to_ascii_lowercase()),
            Is::MethodCall(it) | Is::NullsafeMethodCall(it) => {
                (Kind::MethodCall, short_name(it.method).to_ascii_lowercase())
            }
            Is::StaticMethodCall(it) => {
                (Kind::StaticCall, short_name(it.method).to_ascii_lowercase())
            }
            Is::StaticMethodCallDynamic(_) => plain(Kind::StaticCall),
            Is::New(_) => plain(Kind::New),
            Is::PropertyAccess(it) | Is::NullsafePropertyAccess(it) => {
                (Kind::Property, short_name(it.property).into())
            }
            Is::StaticPropertyAccess(_) | Is::ClassConstAccess(_) => plain(Kind::ClassMember),
            Is::ArrayAccess(_) => plain(Kind::Index),
            Is::Closure(_) => (Kind::Closure, "function".into()),
            Is::ArrowFunction(_) => (Kind::Closure, "fn".into()),
            Is::Match(_) => plain(Kind::Match),
            Is::Yield(_) => plain(Kind::Yield),
            _ => plain(Kind::OtherExpression),
        }
    }
}

impl<'arena, 'src> Visitor<'arena, 'src> for Lowering<'_> {
    type Break = Infallible;

    fn visit_stmt(&mut self, stmt: &Stmt<'arena, 'src>) -> Flow {
        use StmtKind as Is;
        let (span, fill) = (stmt.span, |this: &mut Self| walk::walk_stmt(this, stmt));
        let (kind, name) = match &stmt.kind {
            Is::Block(block) => return self.visit_block(block),
            Is::Function(function) => return self.function(function.name, span, fill),
            Is::Class(class) => return self.class(class, span, fill),
            Is::Switch(it) => return self.add(Kind::Switch, "", span, |this| this.switch(it)),
            Is::For(it) => return self.add(Kind::For, "", span, |this| this.for_loop(it)),
            Is::Namespace(it) => {
                let name = it.name.as_ref().map(Name::join_parts).unwrap_or_default();
                return self.add(Kind::Namespace, &name, span, fill);
            }
            Is::Throw(_) => {
                let throw = |this: &mut Self| this.add(Kind::Prefix, "throw", span, fill);
                return self.add(Kind::Statement, "", span, throw);
            }
            Is::Interface(it) => (Kind::Class, it.name.or_error()),
            Is::Trait(it) => (Kind::Class, it.name.or_error()),
            Is::Enum(it) => (Kind::Class, it.name.or_error()),
            Is::Use(_) => (Kind::Preamble, "use"),
            Is::Declare(it) if it.body.is_none() => (Kind::Preamble, "declare"),
            Is::Const(items) => (Kind::Constant, items.first().map_or("", |it| it.name.or_error())),
            Is::Expression(_) => (Kind::Statement, ""),
            Is::Return(_) => (Kind::Return, ""),
            Is::If(_) => (Kind::If, ""),
            Is::While(_) => (Kind::While, ""),
            Is::DoWhile(_) => (Kind::DoWhile, ""),
            Is::Foreach(_) => (Kind::Foreach, ""),
            Is::Break(_) => (Kind::Jump, "break"),
            Is::Continue(_) => (Kind::Jump, "continue"),
            Is::TryCatch(it) => (Kind::Try, if it.finally.is_some() { "finally" } else { "" }),
            _ => (Kind::OtherStatement, ""),
        };
        self.add(kind, name, span, fill)
    }

    fn visit_expr(&mut self, expr: &Expr<'arena, 'src>) -> Flow {
        let fill = |this: &mut Self| walk::walk_expr(this, expr);
        match &expr.kind {
            ExprKind::AnonymousClass(class) => self.class(class, expr.span, fill),
            ExprKind::Array(items) => self.add(Kind::Array, "", expr.span, |this| {
                items.iter().try_for_each(|item| this.item(item))
            }),
            _ => {
                let (kind, name) = self.kind_and_name(expr);
                self.add(kind, &name, expr.span, fill)
            }
        }
    }

    fn visit_class_member(&mut self, member: &ClassMember<'arena, 'src>) -> Flow {
        let fill = |this: &mut Self| walk::walk_class_member(this, member);
        let name = match &member.kind {
            ClassMemberKind::Method(it) => return self.function(it.name, member.span, fill),
            ClassMemberKind::Property(it) => it.name,
            ClassMemberKind::ClassConst(it) => it.name,
            _ => return self.leaf(Kind::Preamble, "use", member.span),
        };
        self.add(Kind::Constant, name.or_error(), member.span, fill)
    }

    fn visit_enum_member(&mut self, member: &EnumMember<'arena, 'src>) -> Flow {
        let fill = |this: &mut Self| walk::walk_enum_member(this, member);
        match &member.kind {
            EnumMemberKind::Method(it) => self.function(it.name, member.span, fill),
            _ => self.add(Kind::Constant, "", member.span, fill),
        }
    }

    fn visit_block(&mut self, block: &Block<'arena, 'src>) -> Flow {
        self.add(Kind::Block, "", block.span, |this| walk::walk_block(this, block))
    }

    fn visit_param(&mut self, param: &Param<'arena, 'src>) -> Flow {
        self.add(Kind::Parameter, param.name.or_error(), param.span, |this| {
            walk::walk_param(this, param)
        })
    }

    fn visit_arg(&mut self, arg: &Arg<'arena, 'src>) -> Flow {
        let name = arg.name.as_ref().map(Name::join_parts).unwrap_or_default();
        let name = if arg.is_spread() { "..." } else { &name };
        self.add(Kind::Argument, name, arg.span, |this| walk::walk_arg(this, arg))
    }

    fn visit_property_hook(&mut self, hook: &PropertyHook<'arena, 'src>) -> Flow {
        let name = if hook.kind == PropertyHookKind::Get { "get" } else { "set" };
        self.add(Kind::Hook, name, hook.span, |this| match &hook.body {
            PropertyHookBody::Expression(body) => {
                hook.params.iter().try_for_each(|it| this.visit_param(it))?;
                this.add(Kind::Block, "", body.span, |this| this.visit_expr(body))
            }
            _ => walk::walk_property_hook(this, hook),
        })
    }

    fn visit_type_hint(&mut self, hint: &TypeHint<'arena, 'src>) -> Flow {
        self.leaf(Kind::Type, &self.words(hint.span.start, hint.span.end), hint.span)
    }

    fn visit_attribute(&mut self, attribute: &Attribute<'arena, 'src>) -> Flow {
        self.leaf(Kind::Attribute, &attribute.name.to_string_repr(), attribute.span)
    }

    fn visit_catch_clause(&mut self, catch: &CatchClause<'arena, 'src>) -> Flow {
        self.add(Kind::Catch, "", catch.span, |this| {
            catch
                .types
                .iter()
                .try_for_each(|it| this.leaf(Kind::Type, &it.to_string_repr(), it.span()))?;
            this.visit_block(catch.body)
        })
    }

    fn visit_match_arm(&mut self, arm: &MatchArm<'arena, 'src>) -> Flow {
        self.add(Kind::Arm, "", arm.span, |this| walk::walk_match_arm(this, arm))
    }
}
