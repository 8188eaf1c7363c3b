//! A model's endpoint that gives prepared answers in turn, and keeps what it was asked.

use serde_json::{Value, json};
use std::collections::HashMap;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::time::Instant;

pub enum Answer {
    /// All that is written to the connection.
    Raw(String),
    /// Nothing, for as long as the client waits.
    Silence,
}

impl Answer {
    /// Each header ends in CRLF.
    pub fn http(status: u16, headers: &str, body: impl ToString) -> Self {
        let body = body.to_string();
        let length = body.len();
        Self::Raw(format!("HTTP/1.1 {status} X\r\n{headers}Content-Length: {length}\r\n\r\n{body}"))
    }

    pub fn error(status: u16, headers: &str, message: &str) -> Self {
        let error = json!({"message": message, "type": "invalid_request_error", "param": null, "code": null});
        Self::http(status, headers, json!({"error": error}))
    }

    /// As `ChatCompletion` in OpenAI's SDK.
    pub fn openai(text: &str, finish_reason: &str) -> Self {
        let message = json!({"role": "assistant", "content": text, "refusal": null});
        let body = json!({
            "id": "chatcmpl-1", "object": "chat.completion", "created": 1, "model": "m",
            "choices": [{"index": 0, "message": message, "finish_reason": finish_reason}],
            "usage": {"prompt_tokens": 900, "completion_tokens": 70, "total_tokens": 970},
        });
        Self::http(200, "", body)
    }

    /// As `Message` in Anthropic's SDK.
    pub fn anthropic(text: &str, stop_reason: &str) -> Self {
        let body = json!({
            "id": "msg_1", "type": "message", "role": "assistant", "model": "m",
            "content": [{"type": "text", "text": text}], "stop_reason": stop_reason, "stop_sequence": null,
            "usage": {"input_tokens": 800, "output_tokens": 60},
        });
        Self::http(200, "", body)
    }

    pub fn whole(text: impl AsRef<str>) -> Self {
        Self::openai(text.as_ref(), "stop")
    }
}

#[derive(Clone)]
pub struct Request {
    pub line: String,
    /// By their names in lower case.
    pub headers: HashMap<String, String>,
    pub body: Value,
    pub at: Instant,
}

impl Request {
    fn read(stream: &TcpStream) -> Self {
        let mut reader = BufReader::new(stream);
        let lines = reader.by_ref().lines().map(Result::unwrap);
        let head = Vec::from_iter(lines.take_while(|line| !line.is_empty()));
        let fields = head[1..].iter().map(|line| line.split_once(": ").unwrap());
        let headers = HashMap::from_iter(fields.map(|it| (it.0.to_lowercase(), it.1.to_owned())));
        let mut body = vec![0; headers.get("content-length").map_or(0, |it| it.parse().unwrap())];
        reader.read_exact(&mut body).unwrap();
        let body = serde_json::from_slice(&body).unwrap_or_default();
        Self { line: head[0].clone(), headers, body, at: Instant::now() }
    }

    pub fn turns(&self) -> Vec<(&str, &str)> {
        let messages = self.body["messages"].as_array().unwrap().iter();
        messages.map(|it| (it["role"].as_str().unwrap(), it["content"].as_str().unwrap())).collect()
    }

    pub fn last_turn(&self) -> &str {
        self.turns().last().unwrap().1
    }
}

pub struct Server {
    pub url: String,
    requests: Arc<Mutex<Vec<Request>>>,
}

impl Server {
    /// Once the answers are used up, it answers 410. It keeps its port until the tests end.
    pub fn start(answers: impl IntoIterator<Item = Answer>) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let (requests, mut answers) =
            (Arc::new(Mutex::new(Vec::new())), Vec::from_iter(answers).into_iter());
        let heard = Arc::clone(&requests);
        std::thread::spawn(move || {
            for mut stream in listener.incoming().map(Result::unwrap) {
                let request = Request::read(&stream);
                heard.lock().unwrap().push(request);
                match answers.next().unwrap_or_else(|| Answer::error(410, "", "asked too often")) {
                    Answer::Raw(text) => _ = stream.write_all(text.as_bytes()),
                    Answer::Silence => _ = stream.read(&mut [0]),
                }
            }
        });
        Self { url, requests }
    }

    pub fn requests(&self) -> Vec<Request> {
        self.requests.lock().unwrap().clone()
    }
}
