//! The settings of `prompt` and `author`.

use std::path::PathBuf;
use std::time::Duration;
use ureq::http::Uri;

pub use asis_tools::author::KEY_VARIABLE;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Api {
    OpenAi,
    Anthropic,
}

#[derive(Clone, Debug)]
pub struct Settings {
    pub url: Option<Uri>,
    pub api: Api,
    pub model: Option<String>,
    /// Replies for one function.
    pub attempts: usize,
    /// Further requests for one reply, while the service fails.
    pub retries: u32,
    /// For one request.
    pub timeout: Duration,
    pub max_tokens: usize,
    pub sample: Option<PathBuf>,
    pub style: Option<String>,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            url: None,
            api: Api::OpenAi,
            model: None,
            attempts: 3,
            retries: 4,
            timeout: Duration::from_secs(300),
            max_tokens: 8192,
            sample: None,
            style: None,
        }
    }
}

pub fn parse_api(name: &str) -> Result<Api, String> {
    match name.trim().to_ascii_lowercase().as_str() {
        "openai" => Ok(Api::OpenAi),
        "anthropic" => Ok(Api::Anthropic),
        _ => Err(format!(r#"expected "openai" or "anthropic", found {name:?}"#)),
    }
}

/// The error does not repeat the text, which may hold a password.
pub fn parse_url(text: &str) -> Result<Uri, String> {
    let is_web = |url: &Uri| {
        matches!(url.scheme_str(), Some("http" | "https"))
            && url.host().is_some_and(|it| !it.is_empty())
    };
    match text.trim().parse::<Uri>().ok().filter(is_web) {
        Some(url) if url.authority().is_some_and(|it| it.as_str().contains('@')) => Err(format!(
            "the address holds a user or password; put the key in {KEY_VARIABLE} instead"
        )),
        Some(url) => Ok(url),
        None => Err("expected an address such as http://localhost:8080/v1".into()),
    }
}
