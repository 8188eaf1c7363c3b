//! Password hashes in phpass's portable format, which WordPress and phpBB check in PHP code. No
//! built-in gives the verdict, so no tape can. Instead, the stand-in for such a hash is the hash
//! of the password's stand-in.

use super::known::Known;
use super::naming::mentions;
use crate::model::Text;
use md5::{Digest, Md5};

const DIGITS: &[u8; 64] = b"./0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";
/// What is secret of such a hash: its salt and its digest, after `$P$` and the cost.
const SALT_BYTES: usize = 8;
const SECRET_BYTES: usize = 30;
/// The rounds of WordPress and of phpBB.
const ROUNDS: [usize; 2] = [1 << 13, 1 << 11];
/// Pairs of a password and a hash that are tried.
const MOST_TRIALS: usize = 1000;

fn hash(salt: &[u8], rounds: usize, password: &[u8]) -> Text {
    let round = |start: &[u8]| Md5::new().chain_update(start).chain_update(password).finalize();
    let digest = (0..rounds).fold(round(salt), |digest, _| round(&digest));
    let digits = digest.chunks(3).flat_map(|group| {
        let bits = group.iter().rev().fold(0, |bits, &byte| bits << 8 | usize::from(byte));
        (0..=group.len()).map(move |place| DIGITS[bits >> (6 * place) & 63])
    });
    salt.iter().copied().chain(digits).collect()
}

pub fn rehash(known: &Known, stand_ins: &mut [Text]) {
    let (all, indexes) = (&known.all, 0..known.all.len());
    let is_hash = |&it: &usize| all[it].value.len() == SECRET_BYTES && all[it].is_password_hash();
    let is_password = |&it: &usize| {
        mentions(&all[it].about, &["pass", "pwd", "secret"]) && !all[it].is_password_hash()
    };
    let passwords: Vec<usize> = indexes.clone().filter(is_password).collect();
    let hashes: Vec<usize> = indexes.filter(is_hash).collect();
    let pairs = passwords.iter().flat_map(|&password| hashes.iter().map(move |&it| (it, password)));
    for (index, password) in pairs.take(MOST_TRIALS) {
        let real = &all[index].value;
        let fits =
            |&rounds: &usize| hash(&real[..SALT_BYTES], rounds, &all[password].value) == *real;
        if let Some(rounds) = ROUNDS.into_iter().find(fits) {
            stand_ins[index] = hash(&stand_ins[index][..SALT_BYTES], rounds, &stand_ins[password]);
        }
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_hash_is_the_one_that_phpass_gives() {
        assert_eq!(
            super::hash(b"IQRaTwmf", 1 << 11, b"test12345"),
            b"IQRaTwmfeRo7ud9Fh4E2PdI0S3r.L0"
        );
    }
}
