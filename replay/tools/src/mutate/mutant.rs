//! The mutants of one file: each edit with its name, the lines that lead to it and its function.

use super::operators::{self, Edit};
use super::unit::Unit;
use asis_source::outline::is_static_declaration;
use asis_source::syntax::{Kind, Node, Source, line_ends, readable};
use std::collections::HashMap;
use std::ops::{Range, RangeInclusive};
use std::sync::Arc;
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

pub struct Mutant {
    /// Stays the same while its function keeps its name and its line its code.
    pub id: String,
    pub operator: &'static str,
    pub span: Range<usize>,
    pub replacement: Vec<u8>,
    /// As fixtures name it; empty outside any function.
    pub function: Arc<str>,
    /// A call that runs none of these lines cannot notice the mutant.
    pub reach: RangeInclusive<u32>,
    /// What can be compiled alone and swapped in. Without it, the project is loaded anew.
    pub unit: Option<Arc<Unit>>,
}

impl Mutant {
    /// The replacement with as many line ends as it replaces, so that later code keeps its lines.
    pub fn padded(&self, source: &Source) -> Vec<u8> {
        let lines = |code: &[u8]| line_ends(code).count();
        let missing =
            lines(&source.bytes[self.span.clone()]).saturating_sub(lines(&self.replacement));
        [self.replacement.clone(), b" \n".repeat(missing)].concat()
    }

    /// The lines that change, as one hunk of a unified diff.
    pub fn diff(&self, source: &Source) -> String {
        let (whole, bytes) = (source.whole_lines(&self.span), &source.bytes);
        let after = [
            &bytes[whole.start..self.span.start],
            &self.replacement,
            &bytes[self.span.end..whole.end],
        ];
        let [before, after] = [&bytes[whole.clone()], &after.concat()].map(|code| {
            Vec::from_iter(
                readable(code)
                    .replace("\r\n", "\n")
                    .split_terminator(['\r', '\n'])
                    .map(String::from),
            )
        });
        let line = source.line(whole.start);
        let head = format!("@@ -{line},{} +{line},{} @@\n", before.len(), after.len());
        let signed = before.iter().map(|it| ('-', it)).chain(after.iter().map(|it| ('+', it)));
        head + &signed.map(|(sign, line)| format!("{sign}{line}\n")).collect::<String>()
    }
}

/// The part of a statement that runs with `node`. PHP gives an opcode any line of its statement.
fn reach(node: &Node, edit: &Edit, ancestors: &[&Node]) -> Range<usize> {
    let holders = || [node].into_iter().chain(ancestors.iter().rev().copied());
    let holder = holders().find(|it| it.is_statement() || it.is_function()).unwrap_or(node);
    match holder.kind {
        Kind::Case => holders().find(|it| it.kind == Kind::Switch).unwrap_or(holder).span.clone(),
        Kind::If | Kind::While | Kind::DoWhile | Kind::For | Kind::Foreach | Kind::Switch => {
            let bodies =
                || holder.children.iter().filter(|it| it.is_statement()).map(|it| &it.span);
            let start = bodies().rfind(|body| body.end <= edit.span.start).map(|body| body.end);
            let end = bodies().find(|body| body.start >= edit.span.end).map(|body| body.start);
            start.unwrap_or(holder.span.start)..end.unwrap_or(holder.span.end)
        }
        _ => holder.span.clone(),
    }
}

struct Finder<'a> {
    path: &'a str,
    source: &'a Source,
    ancestors: Vec<&'a Node>,
    /// The namespace and the statements that set up its names.
    namespace: &'a str,
    preamble: Vec<&'a Node>,
    /// How many functions, and how many closures, start on each line.
    starts: HashMap<(u32, bool), usize>,
    repeats: HashMap<u64, u64>,
    found: Vec<Mutant>,
}

/// The engine knows a function by the line of its keyword, and by whether it is a closure.
fn start(source: &Source, function: &Node) -> (u32, bool) {
    let head =
        function.child(Kind::Name).filter(|_| function.kind == Kind::Function).unwrap_or(function);
    (source.line(head.span.start), function.kind == Kind::Closure)
}

/// In the order of the source. `path` starts at the project's root.
pub fn all(path: &str, source: &Source) -> Vec<Mutant> {
    let (ancestors, preamble, starts, repeats, found) = Default::default();
    let mut finder =
        Finder { path, source, ancestors, namespace: "", preamble, starts, repeats, found };
    for function in source.tree.all().filter(|it| it.is_function()) {
        *finder.starts.entry(start(source, function)).or_default() += 1;
    }
    finder.descend(&source.tree, &"".into(), None);
    finder.found.sort_by_key(|mutant| mutant.span.start);
    finder.found
}

impl<'a> Finder<'a> {
    fn class(&self) -> Option<&'a Node> {
        let mut upwards = self.ancestors.windows(2).rev();
        let holder =
            upwards.find(|pair| pair[1].kind != Kind::Closure && pair[1].is_function())?[0];
        Some(holder).filter(|it| it.kind == Kind::Class)
    }

    fn descend(&mut self, node: &'a Node, function: &Arc<str>, unit: Option<&Arc<Unit>>) {
        self.ancestors.push(node);
        let (mut function, mut unit) = (function.clone(), unit.cloned());
        if node.kind == Kind::Function && self.class().is_none_or(|class| !class.name.is_empty()) {
            let class = self.class().map(|class| format!("{}::", class.name)).unwrap_or_default();
            function =
                format!("{}\\{class}{}", self.namespace, node.name).trim_start_matches('\\').into();
        }
        if node.is_function() {
            let is_alone = self.starts[&start(self.source, node)] == 1;
            let made = Unit::new(self.source, &self.preamble, self.class(), node);
            unit = made.filter(|_| is_alone).map(Arc::new);
        }
        // The first value of a static variable is not in its function's opcodes.
        if is_static_declaration(self.source, node) {
            unit = None;
        }
        node.children.iter().for_each(|child| self.visit(child, &function, unit.as_ref()));
        self.ancestors.pop();
    }

    fn visit(&mut self, node: &'a Node, function: &Arc<str>, unit: Option<&Arc<Unit>>) {
        let class = self.ancestors.last().filter(|it| it.kind == Kind::Class);
        if let Some(class) = class.map(|it| format!("{}\\{}", self.namespace, it.name)) {
            for (name, hook) in node.hooks().filter(|it| it.1.child(Kind::Block).is_some()) {
                self.descend(
                    hook,
                    &format!("{class}::{name}").trim_start_matches('\\').into(),
                    None,
                );
            }
        }
        match node.kind {
            Kind::Constant | Kind::Template | Kind::Hook => return,
            Kind::Function if node.child(Kind::Block).is_none() => return,
            Kind::Preamble => {
                return self
                    .preamble
                    .extend((self.ancestors.last().unwrap().kind != Kind::Class).then_some(node));
            }
            Kind::Namespace => {
                self.preamble.retain(|it| it.is(Kind::Preamble, &["declare"]));
                self.preamble.push(node);
                self.namespace = &node.name;
            }
            _ => {}
        }
        for edit in operators::edits(self.source, node, &self.ancestors) {
            let reach = reach(node, &edit, &self.ancestors);
            let (first, last) = self.source.lines(&reach);
            self.found.push(Mutant {
                id: String::new(),
                operator: edit.operator,
                span: edit.span,
                replacement: edit.replacement,
                function: function.clone(),
                reach: first..=last,
                unit: unit.cloned(),
            });
            self.name_last();
        }
        self.descend(node, function, unit);
    }

    fn name_last(&mut self) {
        let mutant = self.found.last_mut().expect("one was just added");
        let whole = self.source.whole_lines(&mutant.span);
        // Minified code has endless lines.
        let around = [
            whole.start.max(mutant.span.start.saturating_sub(200))..mutant.span.end,
            mutant.span.end..whole.end.min(mutant.span.end + 200),
        ];
        let [before, after] = around.map(|span| self.source.text(&span).as_bytes());
        let parts =
            [self.path.as_bytes(), mutant.function.as_bytes(), before, &mutant.replacement, after];
        let mut words = parts.join(&0);
        words.retain(|byte| !byte.is_ascii_whitespace());
        let repeats = self.repeats.entry(xxh3_64(&words)).or_default();
        mutant.id = format!("{:012x}", xxh3_64_with_seed(&words, *repeats) >> 16);
        *repeats += 1;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each mutant of a function's body.
    fn mutated(body: &str) -> Vec<String> {
        let head = "<?php function f(): int { ";
        let source = Source::parse(format!("{head}{body} }}").into_bytes()).unwrap();
        let apply = |mutant: &Mutant| {
            let mut bytes = source.bytes.clone();
            bytes.splice(mutant.span.clone(), mutant.padded(&source));
            let code = String::from_utf8(Source::parse(bytes).unwrap().bytes).unwrap();
            code[head.len()..code.len() - 2].to_owned()
        };
        all("a.php", &source).iter().map(apply).collect()
    }

    #[test]
    fn each_family_of_operators_makes_its_fault() {
        for (body, mutant) in [
            ("return $a < $b;", "return $a <= $b;"),
            ("return $a /* < */ < $b;", "return $a /* < */ >= $b;"),
            ("return $a && $b && $c;", "return ($a || $b) && $c;"),
            ("return $a && !$b;", "return !$a && $b;"),
            ("return $a && f($b) && $c[$d];", "return $a && !f($b) && $c[$d];"),
            ("return $a->is() || $b;", "return !$a->is() || $b;"),
            ("return $a > $b || ($c->d);", "return $a > $b || !($c->d);"),
            ("return $a-0;", "return $a-(-1);"),
            ("return -$a ** $b;", "return -($a / $b);"),
            ("return $n * trim($a + $b);", "return $n * ($a + $b);"),
            ("$a .= $b;", "$a = $b;"),
            ("$a = (int) $b;", "$a = $b;"),
            ("$a = [$b,];", "$a = [];"),
            ("$a = $b . $c . $d;", "$a = $b . $d . $c;"),
            ("$a = $b ? true : $c;", "$a = $b ? $c : true;"),
            ("if ($a) $log->put(); else go();", "if ($a) ; else go();"),
            ("foreach ($a as $b) break;", "foreach ($a as $b) continue;"),
            ("for (; $a; ) {}", "for (; false; ) {}"),
            ("return match ($a) { A, B => $c };", "return match ($a) { A => $c };"),
            ("try {} catch (A | B) {}", "try {} catch (B) {}"),
            ("return preg_match('/^a$/i', $a);", "return preg_match('/^a/i', $a);"),
            ("return mb_strlen($a, 'UTF-8');", "return strlen($a);"),
            ("return 5;", "return -5;"),
        ] {
            assert!(mutated(body).contains(&mutant.to_owned()), "{body}: {:#?}", mutated(body));
        }
    }

    #[test]
    fn what_cannot_matter_is_left_alone() {
        for body in [
            "[$a, [$b]] = $c;",
            "fclose($a);",
            "return $a * $b[$c] ?? null;",
            "switch ($a) { case A: break; }",
        ] {
            assert!(mutated(body).iter().all(|it| it.contains('/')), "{:?}", mutated(body));
        }
    }

    #[test]
    fn ids_differ_and_outlast_other_edits() {
        let ids = |code: &str| {
            let source = Source::parse(code.into()).unwrap();
            Vec::from_iter(all("a.php", &source).into_iter().map(|it| it.id))
        };
        let before = ids("<?php function f() {\n go();\n go();\n}");
        assert_ne!(before[0], before[1]);
        assert_eq!(before, ids("<?php\r\n\r\nfunction f()\r\n{\r\n\tgo(); // why\r\n\tgo();\r\n}"));
    }
}
