//! Reads from a statement which column each literal, placeholder and place in a row belongs to.
//! It knows no dialect, and takes what it cannot tell for nothing.

use super::pairs;
use std::ops::Range;

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    /// A keyword, a number, or a name with or without quotes.
    Word,
    Literal,
    Placeholder,
    Sign(u8),
}

#[derive(Clone)]
struct Token {
    kind: Kind,
    /// Without quotes.
    place: Range<usize>,
}

#[derive(Debug, Default, PartialEq)]
pub struct Statement<'a> {
    /// Each with its column.
    pub literals: Vec<(Range<usize>, &'a [u8])>,
    /// In order, each with its spelling, such as `?` or `:name`, and its column if that is known.
    pub placeholders: Vec<(&'a [u8], Option<&'a [u8]>)>,
    /// For each place in a row, the names that went into it. None if there is a `*`.
    pub columns: Option<Vec<Vec<&'a [u8]>>>,
}

const VERBS: [&str; 8] =
    ["select", "insert", "replace", "update", "delete", "with", "call", "merge"];

fn is_word(byte: &u8) -> bool {
    byte.is_ascii_alphanumeric() || *byte == b'_' || !byte.is_ascii()
}

fn tokens(text: &[u8]) -> Vec<Token> {
    let (mut tokens, mut at) = (Vec::new(), 0);
    let word_end = |from: usize| from + text[from..].iter().take_while(|it| is_word(it)).count();
    while let Some(&byte) = text.get(at) {
        let inside = match byte {
            b'\'' | b'"' => pairs::quoted(text, at),
            b'`' => memchr::memchr(b'`', &text[at + 1..]).map(|length| at + 1..at + 1 + length),
            _ => None,
        };
        let is_named =
            b":$".contains(&byte) && word_end(at + 1) > at + 1 && !text[..at].ends_with(b":");
        let (kind, place) = match inside.clone() {
            Some(inside) if byte == b'\'' => (Kind::Literal, inside),
            Some(inside) => (Kind::Word, inside),
            None if byte == b'?' => (Kind::Placeholder, at..at + 1),
            None if is_named => (Kind::Placeholder, at..word_end(at + 1)),
            None if is_word(&byte) => (Kind::Word, at..word_end(at)),
            None => (Kind::Sign(byte), at..at + 1),
        };
        at = place.end + usize::from(inside.is_some());
        tokens.extend((!byte.is_ascii_whitespace()).then_some(Token { kind, place }));
    }
    tokens
}

/// Splits a list at its own commas. It ends before a closing bracket or a token that `ends` it.
/// Also gives what follows.
fn items(tokens: &[Token], ends: impl Fn(&Token) -> bool) -> (Vec<&[Token]>, &[Token]) {
    let (mut items, mut start, mut depth) = (Vec::new(), 0, 0);
    for (at, token) in tokens.iter().enumerate() {
        match token.kind {
            _ if depth == 0 && (token.kind == Kind::Sign(b')') || ends(token)) => {
                items.push(&tokens[start..at]);
                return (items, &tokens[at + 1..]);
            }
            Kind::Sign(b'(') => depth += 1,
            Kind::Sign(b')') => depth -= 1,
            Kind::Sign(b',') if depth == 0 => {
                items.push(&tokens[std::mem::replace(&mut start, at + 1)..at])
            }
            _ => {}
        }
    }
    items.push(&tokens[start..]);
    (items, &[])
}

/// The items in the next brackets, and what follows those.
fn bracketed(tokens: &[Token]) -> Option<(Vec<&[Token]>, &[Token])> {
    let open = tokens.iter().position(|it| it.kind == Kind::Sign(b'('))?;
    Some(items(&tokens[open + 1..], |_| false))
}

pub fn parse(text: &[u8]) -> Option<Statement<'_>> {
    let start = text.trim_ascii_start();
    let verb = &start[..start.iter().take_while(|it| is_word(it)).count()];
    let verb = VERBS.into_iter().find(|it| it.as_bytes().eq_ignore_ascii_case(verb))?;
    let (tokens, mut statement) = (tokens(text), Statement::default());
    let spelling = |token: &Token| &text[token.place.clone()];
    let is = |token: &Token, word: &str| {
        token.kind == Kind::Word && spelling(token).eq_ignore_ascii_case(word.as_bytes())
    };

    // The column of each value, by where the value starts.
    let mut owners = std::collections::HashMap::new();
    for (at, pair) in tokens.windows(2).enumerate() {
        if pair[0].kind == Kind::Word && (pair[1].kind == Kind::Sign(b'=') || is(&pair[1], "like"))
        {
            let rest = &tokens[at + 2..tokens.len().min(at + 12)];
            let ends = |it: &Token| ["and", "or", "where", "limit"].iter().any(|word| is(it, word));
            let value = items(rest, ends).0[0];
            owners.extend(value.iter().map(|it| (it.place.start, spelling(&pair[0]))));
        }
    }
    if let ("insert" | "replace", Some((columns, mut rest))) = (verb, bracketed(&tokens)) {
        while let [first, second, ..] = rest
            && (is(first, "values") || is(first, "value") || first.kind == Kind::Sign(b','))
            && second.kind == Kind::Sign(b'(')
            && let Some((values, after)) = bracketed(rest)
        {
            for (column, value) in columns.iter().filter_map(|it| it.last()).zip(values) {
                owners.extend(value.iter().map(|it| (it.place.start, spelling(column))));
            }
            rest = after;
        }
    }
    for token in &tokens {
        let (owner, place) = (owners.get(&token.place.start).copied(), token.place.clone());
        // MySQL takes double quotes for a string.
        let is_quoted = token.kind == Kind::Word && text[..place.start].ends_with(b"\"");
        if token.kind == Kind::Placeholder {
            statement.placeholders.push((spelling(token), owner));
        } else if token.kind == Kind::Literal || is_quoted {
            statement.literals.extend(owner.map(|owner| (place, owner)));
        }
    }
    if verb == "select" {
        let (columns, _) = items(&tokens[1..], |it| is(it, "from"));
        let is_all = |it: &&[Token]| it.last().is_some_and(|last| last.kind == Kind::Sign(b'*'));
        let names =
            |it: &&[Token]| it.iter().filter(|it| it.kind == Kind::Word).map(spelling).collect();
        statement.columns =
            (!columns.iter().any(is_all)).then(|| columns.iter().map(names).collect());
    }
    Some(statement)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn literals(sql: &str) -> Vec<String> {
        let literals = parse(sql.as_bytes()).unwrap().literals.into_iter();
        literals.map(|(place, name)| format!("{}={}", name.escape_ascii(), &sql[place])).collect()
    }

    #[test]
    fn values_go_by_their_columns() {
        assert_eq!(
            literals("INSERT INTO `u` (id, `pw`) VALUES (f(1, 2), 'a''b'), ('c', SHA1(\"d\"))"),
            ["pw=a''b", "id=c", "pw=d"]
        );
        assert_eq!(literals("update u set u.pw = md5('a'), n = 'b' where 'c'"), ["pw=a", "n=b"]);
        let placeholders =
            parse(b"UPDATE u SET pw = ? WHERE id::text = :id LIMIT $3").unwrap().placeholders;
        let expected: [(&[u8], Option<&[u8]>); 3] =
            [(b"?", Some(b"pw")), (b":id", Some(b"text")), (b"$3", None)];
        assert_eq!(placeholders, expected);
    }

    #[test]
    fn a_row_is_known_unless_it_has_a_star() {
        let columns = |sql: &'static str| parse(sql.as_bytes()).unwrap().columns.map(|it| it.len());
        assert_eq!(columns("SELECT count(*), concat(a, b) AS c, u.pw FROM u, v"), Some(3));
        assert_eq!(columns("SELECT id, u.* FROM u"), None);
        assert_eq!(parse(b"selection"), None);
        assert!(
            ["select", "insert (", "select '", "update a =", "select `"]
                .iter()
                .all(|it| parse(it.as_bytes()).is_some())
        );
    }
}
