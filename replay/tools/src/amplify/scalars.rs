//! Numbers and strings that lie close to a recorded one, or to a literal in the source.

use super::hints::Nearby;
use super::random::Random;

/// What code that reads text tends to treat apart.
const EDGES: [&str; 14] =
    [" ", "\t", "\n", "\r\n", "0", "a", "A", "é", "\\", "-", ".", "\"", "  ", "_"];

/// `others` are the numbers elsewhere in the same input, and the lengths of its strings.
pub fn integer(random: &mut Random, value: i64, nearby: &Nearby, others: &[i64]) -> i64 {
    let step = [0, 0, 1, -1][random.below(4)];
    match random.below(12) {
        0 | 1 => value.saturating_add(if random.one_in(2) { 1 } else { -1 }),
        2 | 3 => [0, 0, 1, -1][random.below(4)],
        4..=7 => random.pick(&nearby.numbers).map_or(0, |&it| it as i64).saturating_add(step),
        8 | 9 => random.pick(others).unwrap_or(&value).saturating_add(step),
        10 => random.below(10) as i64,
        _ => [value.saturating_neg(), value.saturating_mul(2), value / 2, value.saturating_add(2)]
            [random.below(4)],
    }
}

pub fn float(random: &mut Random, value: f64, nearby: &Nearby) -> f64 {
    let step = [0.0, 0.0, 0.0, 0.01, -0.01, 0.5, 1.0, -1.0][random.below(8)];
    match random.below(6) {
        0 => [0.0, 1.0, -1.0, 0.5, -value][random.below(5)],
        1 | 2 => value + step,
        _ => random.pick(&nearby.numbers).unwrap_or(&0.0) + step,
    }
}

pub fn is_numeral(text: &str) -> bool {
    let digits = text.strip_prefix('-').unwrap_or(text).replacen('.', "", 1);
    !digits.is_empty() && digits.bytes().all(|it| it.is_ascii_digit())
}

/// Another number in a string, of any length.
pub fn numeral(random: &mut Random, text: &str, nearby: &Nearby, others: &[i64]) -> String {
    let (sign, digits) = text.split_at(usize::from(text.starts_with('-')));
    let length = [digits.len(), digits.len() + 1, 1 + random.below(3), 1 + random.below(24)]
        [random.below(4)];
    let (first, last) = (1 + random.below(9), [0, 5, random.below(10)][random.below(3)]);
    match random.below(10) {
        0..=2 => integer(random, text.parse().unwrap_or(0), nearby, others).to_string(),
        3 if digits != "0" => format!("{}{digits}", if sign.is_empty() { "-" } else { "" }),
        4 if digits != "0" => format!("{text}{last}"),
        5 => format!("{}{last}", &text[..text.len() - 1]),
        6 => format!("{sign}{}", "9".repeat(length)),
        7 => format!("{sign}{}{}", [1, 5, first][random.below(3)], "0".repeat(length - 1)),
        _ => {
            format!("{sign}{first}")
                + &(1..length).map(|_| random.below(10).to_string()).collect::<String>()
        }
    }
}

/// A literal, a character of one, or an edge.
fn token(random: &mut Random, nearby: &Nearby) -> Vec<char> {
    let literal = Vec::from_iter(random.pick(&nearby.texts).into_iter().flat_map(|it| it.chars()));
    match random.below(3) {
        0 if (1..=12).contains(&literal.len()) => literal,
        0 | 1 if !literal.is_empty() => vec![literal[random.below(literal.len())]],
        _ => EDGES[random.below(EDGES.len())].chars().collect(),
    }
}

/// `kin` are strings that were passed under the same name.
pub fn text(random: &mut Random, text: &str, nearby: &Nearby, kin: &[String]) -> String {
    let mut characters: Vec<char> = text.chars().collect();
    let length = characters.len();
    let at = [0, length, random.below(length + 1), random.below(length + 1)][random.below(4)];
    let part = at..length.min(at + [1, 1, 1 + random.below(8)][random.below(3)]);
    let (span, new) = match random.below(16) {
        0 => (0..length, Vec::new()),
        1 | 2 => return random.pick(&nearby.texts).cloned().unwrap_or_default(),
        3 => return if random.one_in(2) { text.to_uppercase() } else { text.to_lowercase() },
        4 => (0..length, token(random, nearby)),
        5..=7 => (at..at, token(random, nearby)),
        8 => {
            // As long as a limit in the source, or one more.
            let times = random.pick(&nearby.numbers).map_or(2, |&it| it as usize).min(2000)
                + random.below(2);
            (
                if random.one_in(2) { 0..length } else { at..at },
                token(random, nearby)[..1].repeat(times),
            )
        }
        9 | 10 => (part, token(random, nearby)),
        11 => (part, Vec::new()),
        12 => (if random.one_in(2) { 0..at } else { at..length }, Vec::new()),
        13 => (at..at, characters[part].to_vec()),
        _ => (
            at..[at, length][random.below(2)],
            random.pick(kin).map_or(text, String::as_str).chars().collect(),
        ),
    };
    characters.splice(span, new);
    characters.into_iter().collect()
}
