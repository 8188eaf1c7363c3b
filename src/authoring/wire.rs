//! The requests and replies of OpenAI's chat completions and of Anthropic's messages.

use crate::config::author::Api;
use asis_tools::author::{FinishReason, Reply};
use serde_json::{Value, json};

/// OpenAI's reasoning models take only this name for `max_tokens`, which many other servers do not know.
pub const NEWER_LIMIT: &str = "max_completion_tokens";

impl Api {
    /// The path of a request, from that of the address given: a base as the provider's own clients
    /// take it, or the whole.
    pub fn path(self, given: &str) -> String {
        let base = given.trim_end_matches('/');
        match self {
            Self::OpenAi if base.is_empty() => "/v1/chat/completions".into(),
            Self::OpenAi => {
                format!("{}/chat/completions", base.trim_end_matches("/chat/completions"))
            }
            Self::Anthropic => {
                format!(
                    "{}/v1/messages",
                    base.trim_end_matches("/messages").trim_end_matches("/v1")
                )
            }
        }
    }

    pub fn headers(self, key: Option<&str>) -> Vec<(&'static str, String)> {
        let mut headers = vec![("content-type", "application/json".to_owned())];
        match self {
            Self::OpenAi => {
                headers.extend(key.map(|key| ("authorization", format!("Bearer {key}"))))
            }
            Self::Anthropic => {
                headers.push(("anthropic-version", "2023-06-01".into()));
                headers.extend(key.map(|key| ("x-api-key", key.into())));
            }
        }
        headers
    }

    /// None if the body is no reply of this API.
    pub fn reply(self, body: &Value) -> Option<Reply> {
        let (content, reason) = match self {
            Self::OpenAi => {
                let choice = body["choices"].as_array()?.first().unwrap_or(&Value::Null);
                let refusal = choice["message"]["refusal"].as_str().filter(|it| !it.is_empty());
                let reason = refusal.map(|_| "refusal").or(choice["finish_reason"].as_str());
                (&choice["message"]["content"], reason)
            }
            Self::Anthropic => (body.get("content")?, body["stop_reason"].as_str()),
        };
        let blocks = content.as_array().into_iter().flatten().filter(|it| it["type"] == "text");
        let parts = content.as_str().into_iter().chain(blocks.filter_map(|it| it["text"].as_str()));
        let ending = match reason {
            Some("length" | "max_tokens" | "model_context_window_exceeded") => FinishReason::Cut,
            Some("content_filter" | "refusal") => FinishReason::Refused,
            _ => FinishReason::Whole,
        };
        Some(Reply { text: parts.collect(), ending })
    }

    /// The tokens that were read and written.
    pub fn usage(self, body: &Value) -> [u64; 2] {
        let names = match self {
            Self::OpenAi => ["prompt_tokens", "completion_tokens"],
            Self::Anthropic => ["input_tokens", "output_tokens"],
        };
        names.map(|name| body["usage"][name].as_u64().unwrap_or(0))
    }
}

/// Both APIs take this. The turns are the user's and the model's by turns.
pub fn request(model: &str, (limit_name, limit): (&str, usize), turns: &[String]) -> Value {
    let roles = ["user", "assistant"].into_iter().cycle();
    let messages = roles.zip(turns).map(|(role, text)| json!({"role": role, "content": text}));
    json!({"model": model, limit_name: limit, "messages": Vec::from_iter(messages)})
}

/// What the body of a failed request says, on one line.
pub fn complaint(body: &str) -> String {
    let json: Value = serde_json::from_str(body).unwrap_or_default();
    let said = [&json["error"]["message"], &json["error"], &json["message"]];
    let said = said.into_iter().find_map(Value::as_str).unwrap_or(body);
    Vec::from_iter(said.split_whitespace()).join(" ").chars().take(300).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_address_may_be_a_base_or_whole() {
        for given in ["", "/", "/v1", "/v1/", "/v1/chat/completions"] {
            assert_eq!(Api::OpenAi.path(given), "/v1/chat/completions");
        }
        for given in ["/", "/v1", "/v1/messages"] {
            assert_eq!(Api::Anthropic.path(given), "/v1/messages");
        }
        assert_eq!(Api::OpenAi.path("/openai"), "/openai/chat/completions");
        assert_eq!(Api::Anthropic.path("/gateway/"), "/gateway/v1/messages");
    }

    #[test]
    fn each_way_to_end_is_told_apart() {
        let openai =
            |message, reason| json!({"choices": [{"message": message, "finish_reason": reason}]});
        let blocks = json!([{"type": "thinking", "thinking": "hm"}, {"type": "text", "text": "a"},
            {"type": "text", "text": "b"}]);
        let anthropic = |reason| json!({"content": blocks, "stop_reason": reason});
        for (api, body, text, ending) in [
            (
                Api::OpenAi,
                openai(json!({"content": "a", "refusal": null}), "stop"),
                "a",
                FinishReason::Whole,
            ),
            (Api::OpenAi, openai(json!({"content": null}), "length"), "", FinishReason::Cut),
            (Api::OpenAi, openai(json!({"refusal": "no"}), "stop"), "", FinishReason::Refused),
            (
                Api::OpenAi,
                openai(json!({"content": ""}), "content_filter"),
                "",
                FinishReason::Refused,
            ),
            (Api::OpenAi, json!({"choices": []}), "", FinishReason::Whole),
            (Api::Anthropic, anthropic("end_turn"), "ab", FinishReason::Whole),
            (Api::Anthropic, anthropic("max_tokens"), "ab", FinishReason::Cut),
            (Api::Anthropic, anthropic("model_context_window_exceeded"), "ab", FinishReason::Cut),
            (Api::Anthropic, anthropic("refusal"), "ab", FinishReason::Refused),
        ] {
            assert_eq!(api.reply(&body), Some(Reply { text: text.into(), ending }), "{body}");
        }
        assert_eq!(Api::OpenAi.reply(&anthropic("end_turn")), None);
    }
}
