//! Secrets that show what they are: keys, tokens, hashes and card numbers. Also personal data.

use super::{Policy, looks};
use asis_shim::secrecy::Topic;
use regex::bytes::{Regex, RegexBuilder};
use std::ops::Range;

/// A regular expression over bytes.
#[derive(Clone, Debug)]
pub struct Pattern(pub(super) Regex);

impl Pattern {
    pub fn new(source: &str) -> Result<Self, regex::Error> {
        RegexBuilder::new(source).unicode(false).build().map(Self)
    }

    pub(super) fn built_in(source: &str) -> Self {
        Self::new(source).expect("the built-in patterns are valid")
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Personal {
    Email,
    Ip,
    Phone,
    Iban,
}

const CARD: &str = "a card number";
const IP: &str = "an IP address";
const IBAN: &str = "an IBAN";
const COMMAND: &str = "a password in a command";

/// The first group that matches is the secret. What lies outside it stays, so that a stand-in is
/// still known for what it is.
const SECRETS: &[(&str, &str)] = &[
    (
        "a private key",
        r"-----BEGIN [A-Z0-9 ]*PRIVATE KEY[A-Z ]*-----(?:\s|\\[nr]|[A-Za-z-]+: [^\n\\]*)*([A-Za-z0-9+/=\s\\]{15,}[A-Za-z0-9+/=])",
    ),
    ("a JSON web token", r"eyJ[\w-]{8,}\.eyJ([\w-]{4,}\.[\w-]*)"),
    (
        "an access token",
        r"(?:\b|%[0-9A-F]{2})(?:[sr]k_(?:live|test)_|whsec_|gh[pousr]_|github_pat_|glpat-|xox[abeprs]-|xapp-|shp(?:at|ss|ca)_|dop_v1_|ya29\.|sk-(?:proj|ant)-)([\w-]{10,})",
    ),
    (
        "an access token",
        r"\b(?:A[KS]IA([A-Z0-9]{16})\b|AIza([\w-]{35})|SG\.([\w-]{16,}\.[\w-]{16,})|(?:sk-|npm_|hf_|key-)([A-Za-z0-9]{32,})|hooks\.slack\.com/services/([\w/]{20,}))",
    ),
    ("a bearer token", r"\bBearer(?: |%20|\+)([\w.~+/-]{7,}[\w=]=?)"),
    (
        "a password hash",
        r"\$(?:2[abxy]\$\d\d\$([./A-Za-z0-9]{53})|[PHS]\$[./A-Za-z0-9]([./A-Za-z0-9]{30,})|argon2\w+\$v=\d+\$[mtp=,\d]+\$([\w+/$]{20,})|(?:1|5|6|apr1)\$(?:rounds=\d+\$)?([./\w]{1,16}\$[./\w]{22,}))",
    ),
    ("the password in a URL", r#":(?:\\?/){2}[^\s:/@"'<>]*:([^\s/"'<>]+)@[\w\[(]"#),
    (
        "a password in SQL",
        r"(?i:IDENTIFIED (?:WITH \w+ )?BY|(?:WITH|ENCRYPTED) PASSWORD) '([^']+)'",
    ),
    (
        COMMAND,
        r#"\b(?:mysql\w*|mariadb[\w-]*|7za?|rar|unrar)\b[^\n;|&]{0,300}? ['"]?-p(?:'([^']+)'|"([^"]+)"|([^\s'";|&]+))"#,
    ),
    (
        COMMAND,
        r#"(?:\b(?:sshpass|mongo\w*|docker'? '?login)\b[^\n;|&]{0,300}? '?-p|\b(?:redis|valkey)-cli\b[^\n;|&]{0,300}? '?-a|\b(?:zip|unzip|sqlcmd)\b[^\n;|&]{0,300}? '?-P|\bldap\w+[^\n;|&]{0,300}? '?-w| '?--?(?:[a-z]+-)*(?:password|passwd|passphrase|pass|passin|passout|secret|token|api-?key))'? +(?:'(?:pass:)?([^']+)'|"([^"]+)"|(?:pass:)?([^\s'";|&-][^\s'";|&]*))"#,
    ),
    (
        COMMAND,
        r#"\b(?:curl|lftp|smbclient)\b[^\n;|&]{0,300}? '?(?:-[uU]|--(?:proxy-)?user)'?[ =]*['"]?[^\s:,%'"]*[:,%]([^\s'";|&]+)"#,
    ),
    (CARD, r"\b([2-6]\d{3}(?:\d{9,15}|(?:[ -]\d{4}){3}|[ -]\d{6}[ -]\d{4,5}))\b"),
];

impl Personal {
    pub const ALL: [Self; 4] = [Self::Email, Self::Ip, Self::Phone, Self::Iban];

    fn shape(self) -> (&'static str, &'static str) {
        match self {
            Self::Email => (
                "an e-mail address",
                r"(?:%[0-9A-F]{2})?(\w[\w.+-]*(?:@|%40)[\w.-]+\.[A-Za-z]{2,})",
            ),
            Self::Ip => {
                (IP, r"\b(\d{1,3}(?:\.\d{1,3}){3}|[23][0-9a-f]{3}(?::[0-9a-f]{0,4}){2,7})\b")
            }
            Self::Iban => (IBAN, r"\b([A-Z]{2}\d\d(?: ?[A-Z0-9]{4}){2,7}(?: ?[A-Z0-9]{1,3})?)\b"),
            Self::Phone => {
                ("a phone number", r"\B(\+[1-9](?:[ ()-]{0,2}\d){7,14}|\(\d{3}\) ?\d{3}-\d{4})\b")
            }
        }
    }
}

/// Each with what it is, and whether that is personal data.
pub struct Shapes(Vec<(String, Pattern, bool)>);

impl Shapes {
    pub fn new(policy: &Policy) -> Self {
        let secrets = SECRETS.iter().map(|&shape| (shape, false));
        let built_in = secrets.chain(policy.personal.iter().map(|it| (it.shape(), true)));
        let built_in = built_in.map(|((about, source), is_personal)| {
            (about.into(), Pattern::built_in(source), is_personal)
        });
        // By number: a pattern may spell out the very secret.
        let added =
            (1..).zip(&policy.patterns).map(|(n, it)| (format!("pattern {n}"), it.clone(), false));
        Self(built_in.chain(added).collect())
    }

    /// Gives each secret's place, the place of the whole match, and what it is.
    pub fn find(
        &self,
        text: &[u8],
        topic: Topic,
        mut found: impl FnMut(Range<usize>, Range<usize>, &str, bool),
    ) {
        for (about, Pattern(regex), is_personal) in self.0.iter().filter(|it| it.1.0.is_match(text))
        {
            for groups in regex.captures_iter(text) {
                let whole = groups.get_match();
                let secret = groups.iter().skip(1).flatten().next().unwrap_or(whole);
                let is_real = match about.as_str() {
                    CARD => topic != Topic::Arithmetic && is_card(text, secret.range()),
                    IBAN => looks::iban_remainder(secret.as_bytes()) == 1,
                    IP => is_visitor(secret.as_bytes()),
                    "a bearer token" => looks::is_credential(secret.as_bytes()),
                    _ => !secret.is_empty(),
                };
                if is_real {
                    found(secret.range(), whole.range(), about, *is_personal);
                }
            }
        }
    }
}

/// One number in ten passes Luhn's check, so the issuer and the length must fit too.
fn is_card(text: &[u8], place: Range<usize>) -> bool {
    let is_decimal = matches!(text[..place.start], [.., b'0'..=b'9', b'.'])
        || matches!(text[place.end..], [b'.', b'0'..=b'9', ..]);
    let digits: Vec<u8> = text[place].iter().copied().filter(u8::is_ascii_digit).collect();
    let is_issued = matches!(
        (&digits[..], digits.len()),
        ([b'4', ..] | [b'5', b'1'..=b'5', ..] | [b'2', b'2'..=b'7', ..] | [b'3', b'5', ..], 16)
            | ([b'6', b'0', b'1', b'1', ..] | [b'6', b'2' | b'4' | b'5', ..], 16)
            | ([b'3', b'4' | b'7', ..], 15)
            | ([b'3', b'0' | b'6' | b'8', ..], 14)
    );
    is_issued && !is_decimal && looks::luhn(&digits) == 0
}

fn is_visitor(text: &[u8]) -> bool {
    let address = str::from_utf8(text).ok().and_then(|it| it.parse::<std::net::IpAddr>().ok());
    address.is_some_and(|it| !it.is_loopback() && !it.is_unspecified())
}
