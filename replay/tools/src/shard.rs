//! `--shard K/N`: one part of some work, for a job in a CI matrix.

use std::fmt;
use std::str::FromStr;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Shard {
    /// From 1.
    index: u64,
    count: u64,
}

impl Shard {
    /// Goes by the name alone, so the parts fit together even if each job sees other work.
    pub fn holds(self, name: &str) -> bool {
        xxhash_rust::xxh3::xxh3_64(name.as_bytes()) % self.count == self.index - 1
    }
}

impl FromStr for Shard {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let numbers = text.split_once('/').and_then(|(k, n)| k.parse().ok().zip(n.parse().ok()));
        match numbers {
            Some((index, count)) if (1..=count).contains(&index) => Ok(Self { index, count }),
            _ => Err("expected K/N with K from 1 to N, such as 2/4"),
        }
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}/{}", self.index, self.count)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_name_is_in_exactly_one_shard() {
        let shards = ["1/3", "2/3", "3/3"].map(|it| it.parse::<Shard>().unwrap());
        for name in (0..50).map(|it| format!("f{it}")) {
            assert_eq!(shards.iter().filter(|shard| shard.holds(&name)).count(), 1);
        }
        assert!(["0/3", "4/3", "1/0", "1", "a/b"].iter().all(|it| it.parse::<Shard>().is_err()));
    }
}
