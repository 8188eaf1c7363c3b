//! Finds the places where any of many texts may end, in any letter case.
//!
//! An automaton for the forms of a site's secrets takes longer to build than the search does, and
//! each round of redaction needs a new one.

use foldhash::HashMap;

/// A shorter text could not be told from an innocent one.
const SHORTEST: usize = 4;
const SIEVE_BITS: u32 = 18;
/// Makes a letter's two cases alike.
const CASE_BIT: u8 = 0x20;

pub struct Anchors<T> {
    /// A bit for the hash of each text's last four bytes. Most places fail here.
    sieve: Box<[u64; 1 << (SIEVE_BITS - 6)]>,
    /// By a text's last eight bytes, or its last four if it is shorter.
    items: HashMap<u64, Vec<T>>,
}

impl<T> Default for Anchors<T> {
    fn default() -> Self {
        Self { sieve: Box::new([0; 1 << (SIEVE_BITS - 6)]), items: HashMap::default() }
    }
}

fn shifted(window: u64, byte: &u8) -> u64 {
    window << 8 | u64::from(byte | CASE_BIT)
}

fn last_four(window: u64) -> u64 {
    window & u64::from(u32::MAX)
}

fn sieve_place(window: u64) -> (usize, u64) {
    let bit = (window as u32).wrapping_mul(0x9e37_79b1) >> (32 - SIEVE_BITS);
    (bit as usize / 64, 1 << (bit % 64))
}

impl<T> Anchors<T> {
    pub fn add(&mut self, text: &[u8], item: T) {
        let window = text[text.len().saturating_sub(8)..].iter().fold(0, shifted);
        if text.len() >= SHORTEST {
            let (word, bit) = sieve_place(window);
            self.sieve[word] |= bit;
            let key = if text.len() < 8 { last_four(window) } else { window };
            self.items.entry(key).or_default().push(item);
        }
    }

    /// Every item whose text ends in `text`, with that end, and some whose text is only like it.
    pub fn ends_in<'a>(&'a self, text: &'a [u8]) -> impl Iterator<Item = (usize, &'a T)> {
        let (mut rest, mut window) = (text.iter(), 0);
        let sieved = std::iter::from_fn(move || {
            rest.find(|byte| {
                window = shifted(window, byte);
                let (word, bit) = sieve_place(window);
                self.sieve[word] & bit != 0
            })?;
            Some((text.len() - rest.len(), window))
        });
        sieved.flat_map(|(end, window)| {
            let keys = [last_four(window)].into_iter().chain((end >= 8).then_some(window));
            keys.filter_map(|key| self.items.get(&key)).flatten().map(move |item| (end, item))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_end_is_found_once_at_any_length_and_in_any_case() {
        let mut anchors = Anchors::default();
        ["abcd", "zabcd", "0123456789abcd", "abc"]
            .iter()
            .for_each(|it| anchors.add(it.as_bytes(), *it));
        let ends =
            |text: &str| Vec::from_iter(anchors.ends_in(text.as_bytes()).map(|it| (it.0, *it.1)));
        assert_eq!(ends("ABCD"), [(4, "abcd"), (4, "zabcd")]);
        assert_eq!(ends("0123456789aBcd-"), [(14, "abcd"), (14, "zabcd"), (14, "0123456789abcd")]);
        assert_eq!(ends("abc abce"), []);
    }
}
