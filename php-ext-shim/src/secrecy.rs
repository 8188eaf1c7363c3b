//! Which names announce a secret. Shim and tracer judge by the same rules.

/// How far a name vouches for what it holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Secrecy {
    /// `$key`: only a value that is plainly random counts.
    Vague,
    /// `$password_reset`: a value counts if part of it is noise.
    Possible,
    /// `$token`: a value counts if it looks like a credential.
    Likely,
    /// `$password`: any text counts, and a number of three digits or more.
    Sure,
    /// `#[SensitiveParameter]`, or named in the project's settings: every text and number counts.
    Marked,
}

/// What a function's name says that it deals in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Topic {
    Parsing,
    Arithmetic,
    Cryptography,
    Other,
}

/// The names that a project adds to the built-in ones, and those that it exempts. `*` stands for
/// any characters; case and separators are ignored.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Names {
    pub added: Vec<String>,
    pub exempt: Vec<String>,
}

/// Matched against the end of a name's words, run together.
const SURE_ENDINGS: &str = "password passwords passwd passphrase passcode passwort secret secrets \
    credential credentials authorization apikey apikeys secretkey privatekey privkey accesskey \
    authkey appkey masterkey encryptionkey signingkey licensekey licencekey activationkey \
    clientkey consumerkey hmackey accesstoken authtoken apitoken refreshtoken bearertoken \
    sessiontoken resettoken remembertoken cardnumber creditcard ccnumber securitycode pincode \
    recoverycode recoverycodes dbpass userpass mnemonic";
const SURE_WORDS: &str = "pass pwd pw salt pepper pin cvv cvc otp totp ssn";
/// `password_confirmation` holds what `password` does.
const SAME_THING: &str = "hash hashed confirm confirmation repeat again plain plaintext text \
    value raw new old current encrypted string str header base b";
const LIKELY_WORDS: &str = "token tokens cookie cookies auth bearer jwt session sessid sessionid \
    phpsessid sid signature sig hmac csrf xsrf";
/// `password_length` is about a secret, and holds none.
const ABOUT: &str = "length len min max size count required enabled url uri link path file dir \
    sock field label name names type types kind class policy rule rules pattern regex format algo \
    algorithm method mode expires expiry expiration ttl lifetime timeout time at date message \
    error prompt strength form domain pos position index offset map id ids";
const QUESTIONS: &str = "is has use uses should needs show allow can";

fn among(list: &str, word: &str) -> bool {
    list.split_ascii_whitespace().any(|listed| listed == word)
}

/// In lower case, split at all but letters and at the humps of `camelCase` and `APIKey`.
fn words(name: &[u8]) -> Vec<String> {
    let mut words: Vec<String> = Vec::new();
    for (at, byte) in name.iter().enumerate().filter(|(_, byte)| byte.is_ascii_alphabetic()) {
        let before = at.checked_sub(1).map_or(b' ', |at| name[at]);
        let is_hump = byte.is_ascii_uppercase()
            && (before.is_ascii_lowercase()
                || name.get(at + 1).is_some_and(u8::is_ascii_lowercase));
        if is_hump || !before.is_ascii_alphabetic() {
            words.push(String::new());
        }
        words.last_mut().expect("a word is open").push(byte.to_ascii_lowercase().into());
    }
    words
}

fn ends_surely(words: &[String]) -> bool {
    let joined = words.concat();
    words.last().is_some_and(|last| among(SURE_WORDS, last))
        || SURE_ENDINGS.split_ascii_whitespace().any(|ending| joined.ends_with(ending))
}

/// Spares nearly all names the splitting into words. Each listed name holds one of these.
fn has_stem(name: &[u8]) -> bool {
    let letter = |byte: &u8| byte.to_ascii_lowercase();
    name.windows(2).any(|pair| matches!(&[letter(&pair[0]), letter(&pair[1])], b"pw" | b"cv"))
        || name.windows(3).any(|three| {
            matches!(
                &[letter(&three[0]), letter(&three[1]), letter(&three[2])],
                b"pas"
                    | b"sec"
                    | b"cre"
                    | b"aut"
                    | b"key"
                    | b"tok"
                    | b"car"
                    | b"num"
                    | b"pin"
                    | b"cov"
                    | b"mne"
                    | b"sal"
                    | b"pep"
                    | b"otp"
                    | b"ssn"
                    | b"coo"
                    | b"bea"
                    | b"jwt"
                    | b"ses"
                    | b"sid"
                    | b"sig"
                    | b"hma"
                    | b"srf"
            )
        })
}

fn built_in(name: &[u8]) -> Option<Secrecy> {
    if name.len() > 80 || !has_stem(name) {
        return None;
    }
    let all = words(name);
    let kept = all.iter().rposition(|word| !among(SAME_THING, word))?;
    let (words, last) = (&all[..=kept], &all[kept]);
    if words.concat().ends_with("sessionid") {
        Some(Secrecy::Likely)
    } else if among(ABOUT, last) || (words.len() > 1 && among(QUESTIONS, &words[0])) {
        None
    } else if ends_surely(words) {
        // A path may be a route as well as a key in a vault.
        Some(if name.contains(&b'/') { Secrecy::Possible } else { Secrecy::Sure })
    } else if among(LIKELY_WORDS, last)
        || last.ends_with("token")
        // Constants and environment variables, unlike `$cache_key`, are seldom keys of a table.
        || (last == "key" && words.len() > 1 && !name.iter().any(u8::is_ascii_lowercase))
    {
        Some(Secrecy::Likely)
    } else if (1..words.len()).any(|end| ends_surely(&words[..end]))
        || words.iter().any(|word| among(LIKELY_WORDS, word))
    {
        Some(Secrecy::Possible)
    } else {
        (last == "key").then_some(Secrecy::Vague)
    }
}

fn is_listed(globs: &[String], name: &[u8]) -> bool {
    fn plain(text: &[u8]) -> Vec<u8> {
        text.iter().filter(|byte| !b"$_-. ".contains(byte)).map(u8::to_ascii_lowercase).collect()
    }
    fn fits(glob: &[u8], name: &[u8]) -> bool {
        match glob.split_first() {
            None => name.is_empty(),
            Some((b'*', rest)) => (0..=name.len()).any(|skip| fits(rest, &name[skip..])),
            Some((first, rest)) => name.first() == Some(first) && fits(rest, &name[1..]),
        }
    }
    name.len() <= 200 && globs.iter().any(|glob| fits(&plain(glob.as_bytes()), &plain(name)))
}

impl Names {
    pub fn is_exempt(&self, name: &[u8]) -> bool {
        is_listed(&self.exempt, name)
    }

    pub fn judge(&self, name: &[u8]) -> Option<Secrecy> {
        if self.is_exempt(name) {
            None
        } else if is_listed(&self.added, name) {
            Some(Secrecy::Marked)
        } else {
            built_in(name)
        }
    }
}

impl Topic {
    pub fn of(function: &[u8]) -> Self {
        let words = words(function);
        let has = |stems: &str| {
            stems.split(' ').any(|stem| words.iter().any(|word| word.starts_with(stem)))
        };
        if has("crypt encrypt decrypt cipher hmac signer signature signing jwt oauth licen")
            || words.iter().any(|word| among("sign seal api auth authenticate", word))
        {
            Self::Cryptography
        } else if has("parse lex tokeniz tokenis scanner compil grammar syntax highlight") {
            Self::Parsing
        } else if has("math bigint bignum") {
            Self::Arithmetic
        } else {
            Self::Other
        }
    }

    /// A parser's `$token` says less than others do, and a cipher's `$key` says more.
    pub fn weigh(self, secrecy: Secrecy) -> Secrecy {
        match (self, secrecy) {
            (Self::Parsing, Secrecy::Possible | Secrecy::Likely) => Secrecy::Vague,
            (Self::Cryptography, Secrecy::Vague) => Secrecy::Likely,
            _ => secrecy,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::{Secrecy::*, *};

    #[test]
    fn names_are_judged_by_their_words() {
        for (names, expected) in [
            ("dbpassword user_pass pass1 $pwd X-API-Key newPasswordHash AUTH_SALT PIN", Some(Sure)),
            ("token csrfToken LOGGED_IN_KEY session_id HTTP_COOKIE", Some(Likely)),
            ("passwordHasher auth_code /users/passwords", Some(Possible)),
            ("key cache_key", Some(Vague)),
            ("passenger bypass author shipping password_length hasPassword tokenPos", None),
        ] {
            for name in names.split(' ') {
                assert_eq!(built_in(name.as_bytes()), expected, "{name}");
            }
        }
    }

    #[test]
    fn every_listed_name_passes_the_first_sieve() {
        for name in [SURE_ENDINGS, SURE_WORDS, LIKELY_WORDS].join(" ").split_ascii_whitespace() {
            assert!(built_in(name.as_bytes()) >= Some(Likely), "{name}");
        }
    }

    #[test]
    fn a_project_adds_and_exempts_names_in_any_spelling() {
        let names = Names { added: vec!["*_iban".into()], exempt: vec!["boarding_pass".into()] };
        assert_eq!(names.judge(b"payeeIBAN"), Some(Marked));
        assert_eq!(names.judge(b"boardingPass"), None);
    }
}
