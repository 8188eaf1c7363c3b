//! The way to the endpoint: both APIs, failures, waits and the cache.

use crate::common::Printed;
use crate::server::{Answer, Server};
use crate::shop::*;
use serde_json::json;
use std::time::{Duration, SystemTime};

/// A whole reply that is quick to reject.
fn prose() -> Answer {
    Answer::whole("No tests today.")
}

#[test]
fn openai_is_asked_as_its_clients_ask_and_under_the_limit_that_the_model_takes() {
    let project = shop();
    let refusal = "Unsupported parameter: 'max_tokens' is not supported with this model. \
                   Use 'max_completion_tokens' instead.";
    let server = Server::start([Answer::error(400, "", refusal), prose()]);
    let flags = ["--json", "--attempts", "1", "--max-tokens", "99"];
    let report = author(&project, &server, &flags).assert().code(1).json();
    let spent =
        json!({"requests": 2, "input_tokens": 900, "output_tokens": 70, "cached_replies": 0});
    assert_eq!(report["service"], spent);

    let prompt = project.asis(&["prompt", FEE]).assert().success().out();
    let messages = json!([{"role": "user", "content": prompt.trim_end()}]);
    for (request, limit) in server.requests().iter().zip(["max_tokens", "max_completion_tokens"]) {
        assert_eq!(request.line, "POST /v1/chat/completions HTTP/1.1");
        assert_eq!(request.headers["authorization"], format!("Bearer {KEY}"));
        assert_eq!(request.headers["content-type"], "application/json");
        assert_eq!(request.body, json!({"model": "m", limit: 99, "messages": messages}));
    }
}

#[test]
fn anthropic_is_asked_as_its_clients_ask() {
    let project = shop();
    let overloaded =
        json!({"type": "error", "error": {"type": "overloaded_error", "message": "Overloaded"}});
    let server = Server::start([
        Answer::http(529, "retry-after-ms: 1\r\n", overloaded),
        Answer::anthropic(&good(), "max_tokens"),
        Answer::anthropic(&good(), "end_turn"),
    ]);
    project.write(
        "asis.toml",
        format!("[author]\nurl = '{}'\napi = 'anthropic'\nmodel = 'm'", server.url),
    );
    let ran = project.asis(&["author", FEE]).env("ASIS_AUTHOR_KEY", format!("{KEY}\r\n")).assert();
    ran.success()
        .says("529 (Overloaded)")
        .says("1,600 tokens in")
        .prints("cut off")
        .prints("kept 1 test");
    for request in server.requests() {
        assert_eq!(request.line, "POST /v1/messages HTTP/1.1");
        assert_eq!(
            [&request.headers["x-api-key"], &request.headers["anthropic-version"]],
            [KEY, "2023-06-01"]
        );
        assert!(!request.headers.contains_key("authorization"));
        let messages = json!([{"role": "user", "content": request.last_turn()}]);
        assert_eq!(request.body, json!({"model": "m", "max_tokens": 8192, "messages": messages}));
    }
}

#[test]
fn a_429_is_waited_out_for_as_long_as_it_asks() {
    let [now, later] =
        [0, 2].map(|it| httpdate::fmt_http_date(SystemTime::now() + Duration::from_secs(it)));
    let server = Server::start([
        Answer::error(429, "Retry-After: 1\r\n", "Slow down"),
        Answer::error(429, &format!("Date: {now}\r\nRetry-After: {later}\r\n"), "Slow down"),
        Answer::error(429, "Retry-After: 3600\r\n", "Slow down"),
    ]);
    author(&shop(), &server, &[]).assert().code(3).says("again in 1s").prints("Try again in 1h");
    let [first, second, third] = &server.requests()[..] else { panic!("it asks three times") };
    assert!(second.at - first.at >= Duration::from_secs(1));
    assert!(third.at - second.at >= Duration::from_secs(2));
}

#[test]
fn while_the_service_answers_500_the_generated_tests_stand() {
    let project = shop();
    let before = files(&project);
    let server = Server::start([(); 3].map(|()| Answer::http(500, "", "<h1>\x1b[2JOops</h1>")));
    let ran =
        author(&project, &server, &[r"Shop\Shipping::weigh", "--retries", "2"]).assert().code(3);
    let ran = ran.says("again in 500ms").says("again in 1s").prints("The generated tests stand");
    let ran = ran.prints(r"500 (<h1>\u{1b}[2JOops</h1>)").prints("weigh: not asked");
    assert!(!ran.err().contains('\x1b'));
    assert_eq!(server.requests().len(), 3);
    assert_eq!(files(&project), before);
    run_suite(&project).success();
}

#[test]
fn a_timeout_and_a_torn_body_are_tried_again() {
    let torn = Answer::Raw("HTTP/1.1 200 OK\r\nContent-Length: 900\r\n\r\n{\"choices\": [".into());
    let server = Server::start([Answer::Silence, torn, prose()]);
    let ran = author(&shop(), &server, &["--timeout", "1s", "--attempts", "1"]).assert().code(1);
    ran.says("--timeout allows more").says("3 requests").prints("no fenced block");
}

#[test]
fn empty_and_truncated_replies_count_as_attempts_and_are_not_sent_back() {
    let server = Server::start([
        Answer::whole(""),
        Answer::openai(&good(), "length"),
        Answer::whole(good().split_once("self::").unwrap().0),
    ]);
    let report = author(&shop(), &server, &["--json"]).assert().code(1).json();
    assert_eq!(
        Vec::from_iter(gates_of(&report).into_iter().map(|it| it.0)),
        ["empty", "truncated", "truncated"]
    );
    let requests = server.requests();
    assert!(requests.iter().all(|it| it.turns().len() == 1));
    assert!(
        requests[1].last_turn().contains("is empty") && requests[2].last_turn().contains("cut off")
    );
}

#[test]
fn a_redirect_is_not_followed_and_a_page_is_no_reply() {
    let (project, elsewhere) = (shop(), Server::start([]));
    let moved =
        Answer::http(307, &format!("Location: {}/v1/chat/completions\r\n", elsewhere.url), "");
    let server = Server::start([moved, Answer::http(200, "", "<html>Sign in</html>")]);
    author(&project, &server, &[]).assert().code(3).prints("follows no redirect");
    author(&project, &server, &[]).assert().code(3).prints("Check --url and --api");
    assert_eq!((server.requests().len(), elsewhere.requests().len()), (2, 0));
}

#[test]
fn a_reply_is_cached_until_the_code_or_the_prompt_changes() {
    let project = shop();
    let wrong = Answer::whole(one_test("self::assertSame('free', Shipping::fee(499));"));
    let server = Server::start([wrong, prose(), prose(), prose(), prose()]);
    let asked_after = |flags: &[&str]| {
        author(&project, &server, flags).assert().code(1);
        server.requests().len()
    };
    assert_eq!([asked_after(&["--attempts", "2"]), asked_after(&["--attempts", "2"])], [2, 2]);
    assert_eq!(asked_after(&["--attempts", "1", "--fresh"]), 3);
    project.write("src/Shipping.php", format!("{CODE}// Not in the prompt."));
    assert_eq!(asked_after(&["--attempts", "1"]), 4);
    project.write("asis.toml", "author.style = 'Be brief.'");
    assert_eq!(asked_after(&["--attempts", "1"]), 5);
}

#[test]
fn there_is_no_default_host_and_a_wrong_setting_is_named() {
    let project = shop();
    project.asis(&["author", FEE]).assert().code(2).says("no endpoint is set");
    for (setting, fault) in [
        ("url = 'localhost:8080'", "expected an address"),
        ("url = 'http://me:hidden@localhost'", "put the key in ASIS_AUTHOR_KEY"),
        ("key = 'hidden'", "set ASIS_AUTHOR_KEY"),
        ("api = 'gemini'", r#"expected "openai" or "anthropic""#),
        ("sample = 'gone.php'", "cannot use the sample gone.php"),
    ] {
        project.write("asis.toml", format!("[author]\n{setting}"));
        assert!(
            !project.asis(&["author", FEE]).assert().code(2).says(fault).err().contains("hidden")
        );
    }
}
