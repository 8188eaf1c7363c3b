//! The only code in asis that uses the network: one POST to the user's endpoint, tried again if need be.

use super::{Key, wire};
use crate::config::author::{Api, KEY_VARIABLE, Settings};
use crate::exit::usage;
use crate::terminal::{self, escape};
use anyhow::Result;
use asis_tools::author::Reply;
use serde::Serialize;
use serde_json::Value;
use std::net::IpAddr;
use std::sync::Arc;
use std::time::{Duration, SystemTime};
use ureq::http::{HeaderMap, Uri};
use ureq::tls::{RootCerts, TlsConfig};

const FIRST_WAIT: Duration = Duration::from_millis(500);
const LONGEST_BACKOFF: Duration = Duration::from_secs(30);
/// A service that asks for a longer wait counts as down.
const LONGEST_WAIT: Duration = Duration::from_secs(300);
const CONNECT_TIMEOUT: Duration = Duration::from_secs(20);
const MOST_BYTES: u64 = 8 << 20;

/// Why there is no reply.
pub struct Outage {
    pub cause: String,
    /// False if another prompt may fare better.
    pub is_general: bool,
}

enum Setback {
    /// With the wait that the service asks for.
    Passing(String, Option<Duration>),
    Lasting(Outage),
}

#[derive(Default, Serialize)]
pub struct Spent {
    pub requests: u64,
    pub input_tokens: u64,
    pub output_tokens: u64,
}

pub struct Endpoint {
    /// Without its query, which may hold a credential.
    pub shown: String,
    pub spent: Spent,
    url: String,
    api: Api,
    model: String,
    limit: (&'static str, usize),
    retries: u32,
    key: Key,
    agent: ureq::Agent,
}

fn is_loopback(host: &str) -> bool {
    let address = host.trim_matches(['[', ']']).parse::<IpAddr>();
    host.eq_ignore_ascii_case("localhost") || address.is_ok_and(|it| it.is_loopback())
}

/// `Retry-After` holds seconds or a date. Both providers also send milliseconds, under another name.
fn asked_wait(headers: &HeaderMap, now: SystemTime) -> Option<Duration> {
    let header = |name: &str| Some(headers.get(name)?.to_str().ok()?.trim());
    let number = |name, unit: f64| {
        Duration::try_from_secs_f64(header(name)?.parse::<f64>().ok()? * unit).ok()
    };
    let date = |name| httpdate::parse_http_date(header(name)?).ok();
    // The service's clock may differ from ours.
    let until = || {
        Some(date("retry-after")?.duration_since(date("date").unwrap_or(now)).unwrap_or_default())
    };
    number("retry-after-ms", 0.001).or(number("retry-after", 1.0)).or_else(until)
}

impl Endpoint {
    pub fn new(settings: &Settings, key: Key) -> Result<Self> {
        let missing = |what: &str, name: &str| {
            usage(format!(
                "no {what} is set, and asis has no default. Give --{name}, or `{name}` under [author] \
                 in asis.toml. `asis prompt` needs neither"
            ))
        };
        let url: &Uri = settings.url.as_ref().ok_or_else(|| missing("endpoint", "url"))?;
        let model = settings.model.clone().ok_or_else(|| missing("model", "model"))?;
        let (scheme, host) = (url.scheme_str().unwrap_or_default(), url.host().unwrap_or_default());
        let authority = url.authority().map_or("", |it| it.as_str());
        let shown = format!("{scheme}://{authority}{}", settings.api.path(url.path()));
        if scheme == "http" && !is_loopback(host) {
            terminal::warn(format!(
                "what is sent to {host} is not encrypted. Use https if you can"
            ));
        }
        #[allow(deprecated, reason = "it lacks post-quantum key exchange, but builds far faster")]
        let crypto = Arc::new(rustls::crypto::ring::default_provider());
        let tls = TlsConfig::builder().root_certs(RootCerts::PlatformVerifier);
        let agent = ureq::Agent::config_builder()
            .tls_config(tls.unversioned_rustls_crypto_provider(crypto).build())
            .proxy(ureq::Proxy::try_from_env().filter(|_| !is_loopback(host)))
            .timeout_global(Some(settings.timeout))
            .timeout_connect(Some(CONNECT_TIMEOUT))
            .max_redirects(0)
            .max_idle_connections(0)
            .http_status_as_error(false)
            .user_agent(concat!("asis/", env!("CARGO_PKG_VERSION")));
        Ok(Self {
            url: url.query().map_or(shown.clone(), |query| format!("{shown}?{query}")),
            shown,
            spent: Spent::default(),
            api: settings.api,
            model,
            limit: ("max_tokens", settings.max_tokens),
            retries: settings.retries,
            key,
            agent: agent.build().into(),
        })
    }

    /// All that decides a reply, besides what is asked.
    pub fn identity(&self) -> String {
        format!("{} {} {}", self.shown, self.model, self.limit.1)
    }

    pub fn ask(&mut self, turns: &[String]) -> Result<Reply, Outage> {
        let spinner = terminal::spinner("Waiting for the model");
        let (mut left, mut backoff) = (self.retries, FIRST_WAIT);
        loop {
            let (cause, asked) = match self.post(turns) {
                Ok(reply) => return Ok(reply),
                Err(Setback::Lasting(outage)) => return Err(outage),
                Err(Setback::Passing(cause, asked)) => (cause, asked),
            };
            let wait = asked.unwrap_or(backoff);
            let time = humantime::format_duration(Duration::from_millis(wait.as_millis() as u64));
            if left == 0 || wait > LONGEST_WAIT {
                let when = asked.map_or("later".into(), |_| format!("in {time}"));
                return Err(Outage {
                    cause: format!("{cause}. Try again {when}"),
                    is_general: true,
                });
            }
            spinner.suspend(|| {
                terminal::warn(format!("{}. Trying again in {time}", escape(cause.as_bytes())))
            });
            std::thread::sleep(wait);
            (left, backoff) = (left - 1, (backoff * 2).min(LONGEST_BACKOFF));
        }
    }

    fn post(&mut self, turns: &[String]) -> Result<Reply, Setback> {
        self.spent.requests += 1;
        let headers = self.api.headers(self.key.reveal()).into_iter();
        let request =
            headers.fold(self.agent.post(&self.url), |it, (name, value)| it.header(name, value));
        let body = wire::request(&self.model, self.limit, turns).to_string();
        let mut response = request.send(&body).map_err(|error| self.broken(&error))?;
        let bytes = response.body_mut().with_config().limit(MOST_BYTES).read_to_vec();
        let bytes = bytes.map_err(|error| self.broken(&error))?;
        let (status, text) = (response.status().as_u16(), String::from_utf8_lossy(&bytes));
        // Written anew, so that no escape in the JSON hides the key.
        let json: Option<Value> = serde_json::from_str(&text).ok();
        let text = self.key.scrub(&json.as_ref().map_or(text.into(), Value::to_string));
        let json = json.unwrap_or_default();
        if let Some(reply) = self.api.reply(&json).filter(|_| response.status().is_success()) {
            let [input, output] = self.api.usage(&json);
            self.spent.input_tokens = self.spent.input_tokens.saturating_add(input);
            self.spent.output_tokens = self.spent.output_tokens.saturating_add(output);
            return Ok(Reply { text: self.key.scrub(&reply.text), ..reply });
        }
        if status == 400 && self.limit.0 != wire::NEWER_LIMIT && text.contains(wire::NEWER_LIMIT) {
            self.limit.0 = wire::NEWER_LIMIT;
            return self.post(turns);
        }
        let said =
            Some(wire::complaint(&text)).filter(|it| !it.is_empty()).map(|it| format!(" ({it})"));
        let cause = format!("{} answers {status}{}", self.shown, said.unwrap_or_default());
        let (advice, is_general) = match status {
            408 | 409 | 429 | 500.. => {
                return Err(Setback::Passing(
                    cause,
                    asked_wait(response.headers(), SystemTime::now()),
                ));
            }
            200..=299 => ("That is no reply of this API. Check --url and --api".into(), true),
            300..=399 => ("asis follows no redirect. Give --url the final address".into(), true),
            401..=403 => (format!("Set {KEY_VARIABLE} to a key that may use this model"), true),
            404 | 405 => ("Check --url, --api and --model".into(), true),
            _ => (
                "Check --model and --max-tokens, and that the model can hold the prompt".into(),
                false,
            ),
        };
        Err(Setback::Lasting(Outage { cause: format!("{cause}. {advice}"), is_general }))
    }

    fn broken(&self, error: &ureq::Error) -> Setback {
        let cause = self.key.scrub(&format!("no reply from {}: {error}", self.shown));
        let lasting = |advice| {
            Setback::Lasting(Outage { cause: format!("{cause}. {advice}"), is_general: true })
        };
        let is_tls = match error {
            ureq::Error::Io(inner) => inner.get_ref().is_some_and(|it| it.is::<rustls::Error>()),
            other => matches!(other, ureq::Error::Tls(_) | ureq::Error::Rustls(_)),
        };
        match error {
            _ if is_tls => {
                lasting("Check --url, or name the authority's certificate in SSL_CERT_FILE")
            }
            ureq::Error::BodyExceedsLimit(_) => lasting("Check --url"),
            ureq::Error::Timeout(_) => Setback::Passing(cause + " (--timeout allows more)", None),
            _ => Setback::Passing(cause, None),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_wait_is_read_in_each_form() {
        let now = httpdate::parse_http_date("Wed, 21 Oct 2026 07:28:00 GMT").unwrap();
        let at = "Wed, 21 Oct 2026 07:28:09 GMT";
        for (headers, millis) in [
            (&[("retry-after", "7")][..], Some(7000)),
            (&[("retry-after", "7"), ("retry-after-ms", "6500")], Some(6500)),
            (&[("retry-after", at)], Some(9000)),
            (&[("retry-after", at), ("date", "Wed, 21 Oct 2026 07:28:05 GMT")], Some(4000)),
            (&[("retry-after", "Wed, 21 Oct 2026 07:00:00 GMT")], Some(0)),
            (&[("retry-after", "-1")], None),
            (&[("retry-after", "soon")], None),
        ] {
            let map = headers.iter().map(|it| (it.0.parse().unwrap(), it.1.parse().unwrap()));
            assert_eq!(
                asked_wait(&map.collect(), now).map(|it| it.as_millis()),
                millis,
                "{headers:?}"
            );
        }
    }
}
