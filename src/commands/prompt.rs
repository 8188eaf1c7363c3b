//! `asis prompt`

use crate::authoring::{Key, PromptArgs, printable};
use crate::config::Config;
use crate::exit::Exit;
use crate::suite::SuiteArgs;
use crate::terminal::{self, Stages, escape};
use anyhow::Result;
use asis_tools::author::Authoring;
use serde_json::json;

/// Print a prompt that asks a language model for a function's tests. Nothing is sent
#[derive(clap::Args)]
#[command(after_help = "Examples:
  asis prompt Shipping::fee > prompt.md
  asis prompt 'Shop\\Cart' --json

Exit status: 1 if a function no longer behaves as locked, or its source cannot be shown.")]
pub struct Args {
    /// A locked function, method or class; * and ? are wildcards
    name: String,
    #[command(flatten)]
    prompt: PromptArgs,
    #[command(flatten)]
    suite: SuiteArgs,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> Result<Exit> {
    let config = Config::load()?;
    let material = args.prompt.material(&config, &Key::from_environment()?)?;
    let (project, _launcher) = args.suite.open(&config)?;
    let authoring = Authoring::open(&project, material)?;
    let (mut tasks, mut exit) = (Vec::new(), Exit::Fine);
    for function in authoring.functions(&[args.name])? {
        let task = authoring.task(&function, &Stages::default())?;
        match task {
            Ok(task) => tasks.push(task),
            Err(cause) => {
                terminal::warn(escape(format!("{function} has no prompt: {cause}").as_bytes()));
                exit = Exit::Finding;
            }
        }
    }
    if args.json {
        let prompts = tasks.iter().map(|it| json!({"name": it.function, "prompt": it.prompt}));
        terminal::print_json(&json!({"prompts": Vec::from_iter(prompts)}))?;
    } else if !tasks.is_empty() {
        let prompts = Vec::from_iter(tasks.iter().map(|it| printable(&it.prompt)));
        terminal::print(prompts.join("\n\n==========\n\n"))?;
        terminal::note(
            "Next: save the model's answer, and try it with asis author NAME --reply FILE",
        );
    }
    Ok(exit)
}
