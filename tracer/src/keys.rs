//! Who can read what asis encrypts. This is the only module that knows `age`.

use age::secrecy::ExposeSecret;
use age::x25519::{Identity, Recipient};
use std::fmt;
use std::io::{Read, Write};
use std::str::FromStr;

/// Enough to encrypt, and so all that a server needs. It is written `age1…`.
#[derive(Clone, PartialEq, Eq)]
pub struct PublicKey(Recipient);

/// It is written `AGE-SECRET-KEY-1…`, and only by [`PrivateKey::reveal`].
#[derive(Clone)]
pub struct PrivateKey(Identity);

#[derive(Debug, PartialEq, thiserror::Error)]
pub enum Error {
    #[error("it is no public key; those start with age1, and `asis key` shows yours")]
    NoPublicKey,
    #[error("it is no private key; those start with AGE-SECRET-KEY-1")]
    NoPrivateKey,
    #[error("it is encrypted, and there is no key here")]
    Missing,
    #[error("it was encrypted for another key")]
    Wrong,
    #[error("it was cut short or altered after it was encrypted")]
    Damaged,
}

impl FromStr for PublicKey {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        text.trim().parse().map(Self).map_err(|_| Error::NoPublicKey)
    }
}

impl fmt::Display for PublicKey {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        self.0.fmt(out)
    }
}

impl fmt::Debug for PublicKey {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self, out)
    }
}

impl FromStr for PrivateKey {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        text.trim().parse().map(Self).map_err(|_| Error::NoPrivateKey)
    }
}

impl PrivateKey {
    pub fn generate() -> Self {
        Self(Identity::generate())
    }

    pub fn public(&self) -> PublicKey {
        PublicKey(self.0.to_public())
    }

    pub fn reveal(&self) -> String {
        self.0.to_string().expose_secret().into()
    }
}

/// Where `text` holds what looks like a private key, be it whole or not.
pub fn find_private(text: &str) -> Option<usize> {
    const PREFIX: &str = "AGE-SECRET-KEY-1";
    let text = text.to_ascii_uppercase();
    let goes_on = |&at: &usize| text[at + PREFIX.len()..].starts_with(char::is_alphanumeric);
    text.match_indices(PREFIX).map(|(at, _)| at).find(goes_on)
}

/// The private keys that someone holds, the newest first. There may be none.
#[derive(Clone, Default)]
pub struct Keyring(pub Vec<PrivateKey>);

impl Keyring {
    pub fn public(&self) -> Vec<PublicKey> {
        self.0.iter().map(PrivateKey::public).collect()
    }

    /// Whether it can open what is encrypted for `readers`.
    pub fn opens(&self, readers: &[PublicKey]) -> bool {
        self.public().iter().any(|key| readers.contains(key))
    }

    pub fn decrypt(&self, ciphertext: &[u8]) -> Result<Vec<u8>, Error> {
        let decryptor = age::Decryptor::new_buffered(ciphertext).map_err(|_| Error::Damaged)?;
        let identities = self.0.iter().map(|key| &key.0 as &dyn age::Identity);
        let mut reader = decryptor.decrypt(identities).map_err(|error| match error {
            age::DecryptError::NoMatchingKeys if self.0.is_empty() => Error::Missing,
            age::DecryptError::NoMatchingKeys => Error::Wrong,
            _ => Error::Damaged,
        })?;
        let mut plaintext = Vec::new();
        reader.read_to_end(&mut plaintext).map_err(|_| Error::Damaged)?;
        Ok(plaintext)
    }
}

/// An age file that each of the `readers` can open. There must be at least one.
pub fn encrypt(readers: &[PublicKey], plaintext: &[u8]) -> Vec<u8> {
    let recipients = readers.iter().map(|key| &key.0 as &dyn age::Recipient);
    let encryptor = age::Encryptor::with_recipients(recipients).expect("there is a reader");
    let write = || {
        let mut writer = encryptor.wrap_output(Vec::with_capacity(plaintext.len() + 1024))?;
        writer.write_all(plaintext)?;
        writer.finish()
    };
    write().expect("writing into memory cannot fail")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_reader_opens_a_file_and_every_failure_has_its_own_error() {
        let [ann, bob, eve] = [(); 3].map(|()| PrivateKey::generate());
        let file = encrypt(&[ann.public(), bob.public()], b"rows");
        let open = |key: &PrivateKey, file: &[u8]| Keyring(vec![key.clone()]).decrypt(file);
        assert_eq!(open(&ann, &file).unwrap(), b"rows");
        assert_eq!(open(&bob.reveal().parse().unwrap(), &file).unwrap(), b"rows");
        assert_eq!(open(&eve, &file), Err(Error::Wrong));
        assert_eq!(Keyring::default().decrypt(&file), Err(Error::Missing));
        assert_eq!(open(&ann, &file[..file.len() - 1]), Err(Error::Damaged));
    }
}
