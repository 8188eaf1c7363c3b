//! Blots out the secrets that one text gives away by itself, such as source code on its way out.

use super::Policy;
use super::finder::Finder;
use asis_shim::secrecy::Topic;

pub struct Masker(Finder);

impl Masker {
    pub fn new(policy: Policy) -> Self {
        Self(Finder::new(policy))
    }

    /// Each letter and digit of a secret becomes `*`. A PHP variable in a secret's place stays.
    pub fn mask(&self, text: &str) -> String {
        let mut bytes = text.as_bytes().to_vec();
        for span in self.0.find(text.as_bytes(), None, Topic::Other) {
            let secret = &mut bytes[span.place];
            if !matches!(secret, [b'$', b'a'..=b'z' | b'_', ..]) {
                secret.iter_mut().filter(|it| it.is_ascii_alphanumeric()).for_each(|it| *it = b'*');
            }
        }
        String::from_utf8(bytes).expect("only ASCII was replaced")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn literals_are_masked_and_code_is_not() {
        let mask = |text| Masker::new(Policy::default()).mask(text);
        assert_eq!(mask("const PASSWORD = 'hunter-42';"), "const PASSWORD = '******-**';");
        assert_eq!(mask("f('mysql://app:s3cr3tpw@db');"), "f('mysql://app:********@db');");
        let code = "$password=$given; f(['password' => $password], password: trim($secret));";
        assert_eq!(mask(code), code);
    }
}
