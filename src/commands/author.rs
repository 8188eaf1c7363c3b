//! `asis author`

use crate::authoring::dialogue::{self, Outcome, Service, Status, Voice};
use crate::authoring::endpoint::Endpoint;
use crate::authoring::{Key, PromptArgs, printable};
use crate::config::Config;
use crate::config::author::{Api, Settings, parse_api, parse_url};
use crate::exit::{Exit, usage};
use crate::mutation;
use crate::suite::SuiteArgs;
use crate::suite::workbench::{self, TestingArgs};
use crate::terminal::{self, count};
use crate::written::Text;
use anyhow::Result;
use asis_tools::author::{Authoring, Examiner, FinishReason, Reply};
use serde_json::json;
use std::path::PathBuf;
use std::time::Duration;

/// Have a language model write tests in your style, and keep those that prove as strong as the generated
#[derive(clap::Args)]
#[command(after_help = "Examples:
  asis author Shipping::fee --url http://localhost:8080/v1 --model NAME
  ASIS_AUTHOR_KEY=… asis author 'Shop\\Cart'    # with url and model under [author] in asis.toml
  asis author Shipping::fee --reply answer.md   # an answer to `asis prompt`; nothing is sent

Source code and observations go to the endpoint: `asis prompt NAME` shows them.
Exit status: 1 if a function got no test, 3 if the service failed. The generated tests stand either way.")]
pub struct Args {
    /// Locked functions, methods or classes; * and ? are wildcards
    #[arg(value_name = "NAME", required = true)]
    names: Vec<String>,
    /// The endpoint. There is no default
    #[arg(long, value_name = "URL")]
    url: Option<String>,
    /// openai, which most servers speak, or anthropic [default: openai]
    #[arg(long, value_name = "NAME", value_parser = parse_api)]
    api: Option<Api>,
    /// The model, as the endpoint names it
    #[arg(long, value_name = "NAME")]
    model: Option<String>,
    /// How many replies to try for one function [default: 3]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u8).range(1..=20))]
    attempts: Option<u8>,
    /// How often to repeat a request that fails [default: 4]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(..=20))]
    retries: Option<u32>,
    /// How long one request may take [default: 5m]
    #[arg(long, value_name = "D", value_parser = humantime::parse_duration)]
    timeout: Option<Duration>,
    /// The longest reply [default: 8192]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=1_000_000))]
    max_tokens: Option<u32>,
    /// Ask again, though the cache has a reply
    #[arg(long)]
    fresh: bool,
    /// Try the reply in this file, and ask no endpoint
    #[arg(long, value_name = "FILE", conflicts_with_all = ["url", "model", "fresh"])]
    reply: Option<PathBuf>,
    #[command(flatten)]
    prompt: PromptArgs,
    #[command(flatten)]
    suite: SuiteArgs,
    #[command(flatten)]
    testing: TestingArgs,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

impl Args {
    fn settings(&self, keys: Settings) -> Result<Settings> {
        const DAY: Duration = Duration::from_secs(24 * 60 * 60);
        let url = self.url.as_deref().map(parse_url).transpose();
        Ok(Settings {
            url: url.map_err(|cause| usage(format!("--url: {cause}")))?.or(keys.url),
            api: self.api.unwrap_or(keys.api),
            model: self.model.clone().or(keys.model),
            attempts: self.attempts.map_or(keys.attempts, usize::from),
            retries: self.retries.unwrap_or(keys.retries),
            timeout: self.timeout.unwrap_or(keys.timeout).min(DAY),
            max_tokens: self.max_tokens.map_or(keys.max_tokens, |it| it as usize),
            ..keys
        })
    }
}

pub fn run(args: Args) -> Result<Exit> {
    let (config, key) = (Config::load()?, Key::from_environment()?);
    let (settings, material) =
        (args.settings(config.author.clone())?, args.prompt.material(&config, &key)?);
    let (project, launcher) = args.suite.open(&config)?;
    let mut voice = match &args.reply {
        Some(path) => {
            Voice::Given(Reply { text: Text::read(path)?.text, ending: FinishReason::Whole })
        }
        None => Voice::Service(Box::new(Service {
            endpoint: Endpoint::new(&settings, key)?,
            cache: project.state.join("cache/author"),
            reads_cache: !args.fresh,
            cached_replies: 0,
            is_down: false,
        })),
    };
    let mut authoring = Authoring::open(&project, material)?;
    let functions = authoring.functions(&args.names)?;
    let number = count(functions.len() as u64, "function");
    match &voice {
        Voice::Given(_) if functions.len() > 1 => {
            return Err(usage(format!(
                "a reply is for one function, and that names {number}. Name one"
            )));
        }
        Voice::Given(_) => {}
        Voice::Service(it) => {
            terminal::note(format!("Asking {} about {number}.", it.endpoint.shown))
        }
    }
    let runner = args.testing.runner(&config, &launcher, authoring.framework())?;
    let options = mutation::options(&config, &project.out, std::slice::from_ref(&config.root))?;
    let examiner = Examiner::new(&authoring, &runner, options)?;
    let mut outcomes = Vec::new();
    for function in &functions {
        let outcome =
            dialogue::hold(&mut authoring, &examiner, &mut voice, function, settings.attempts)?;
        (!args.json).then(|| terminal::print(printable(&describe(&outcome)))).transpose()?;
        outcomes.push(outcome);
    }

    let has = |is_it: fn(&Status) -> bool| outcomes.iter().any(|it| is_it(&it.status));
    let mut report = json!({"functions": outcomes});
    if let Voice::Service(service) = &voice {
        let spent = &service.endpoint.spent;
        report["service"] = json!(spent);
        report["service"]["cached_replies"] = service.cached_replies.into();
        terminal::note(format!(
            "{}, {} in and {} out, {} from the cache.",
            count(spent.requests, "request"),
            count(spent.input_tokens, "token"),
            spent.output_tokens,
            count(service.cached_replies, "answer"),
        ));
        if has(|it| matches!(it, Status::Rejected)) {
            terminal::note(
                "--fresh asks again, and a higher --max-tokens helps where a reply was cut off.",
            );
        }
    }
    args.json.then(|| terminal::print_json(&report)).transpose()?;
    if has(|it| matches!(it, Status::Kept(_))) {
        terminal::note("A model wrote the new tests. Read them before you run or commit them.");
        workbench::say_how_to_run(&config, &runner, authoring.framework(), &project.out);
    }
    Ok(match () {
        () if has(|it| matches!(it, Status::Unanswered { .. })) => Exit::Failure,
        () if has(|it| matches!(it, Status::Rejected | Status::Skipped { .. })) => Exit::Finding,
        () => Exit::Fine,
    })
}

fn describe(outcome: &Outcome) -> String {
    let result = match &outcome.status {
        Status::Kept(passed) => format!(
            "kept {} in {}. Killed {}, as the generated tests do.",
            count(passed.tests as u64, "test"),
            terminal::path(&passed.file),
            count(passed.mutants as u64, "mutant"),
        ),
        Status::Present { file } => {
            format!("already has {}. Delete it to have it written again.", terminal::path(file))
        }
        Status::Rejected => "no reply passed. The generated tests stand.".into(),
        Status::Unanswered { cause } | Status::Skipped { cause } => {
            format!("{cause}. The generated tests stand.")
        }
    };
    let mut text = format!("{}: {result}", outcome.name);
    for (number, rejection) in (1..).zip(&outcome.rejections) {
        text += &format!("\n  reply {number}: {}", rejection.detail.replace('\n', "\n    "));
    }
    text.extend(outcome.suggestions.iter().map(|it| format!("\n  suggested, not tested: {it}")));
    text
}
