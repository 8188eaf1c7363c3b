//! The optional step with a language model: what `prompt` and `author` share, and the way to a service.

pub mod dialogue;
pub mod endpoint;
mod key;
mod wire;

pub use key::Key;

use crate::config::Config;
use crate::exit::usage;
use crate::{terminal, written};
use anyhow::Result;
use asis_source::syntax::Source;
use asis_tools::author::Material;
use std::path::PathBuf;

/// What goes into a prompt.
#[derive(clap::Args)]
pub struct PromptArgs {
    /// A test to take the style from, or a folder to choose one in [default: tests]
    #[arg(long, value_name = "PATH")]
    sample: Option<PathBuf>,
}

impl PromptArgs {
    pub fn material(&self, config: &Config, key: &Key) -> Result<Material> {
        let samples = match self.sample.as_ref().or(config.author.sample.as_ref()) {
            Some(path) => {
                if !path.is_dir() {
                    Source::read(path).map_err(|cause| {
                        let path = terminal::path(path);
                        usage(format!("cannot use the sample {path}: {cause}. Name a test in PHP"))
                    })?;
                }
                vec![path.canonicalize()?]
            }
            None if config.lint.paths.is_empty() => vec![config.root.join("tests")],
            None => config.lint.paths.clone(),
        };
        let rules = config.rules.exists().then(|| written::rules::read(&config.rules));
        Ok(Material {
            sources: config.sources(),
            rules: rules.transpose()?.unwrap_or_default(),
            samples,
            style: config.author.style.clone(),
            masker: config.masker(),
            key: key.secret().map(String::from),
        })
    }
}

/// Several lines in a form that cannot steer a terminal.
pub fn printable(text: &str) -> String {
    let escaped = |part: &str| {
        let inner = part.trim_end_matches(['\n', '\t']);
        terminal::escape(inner.as_bytes()) + &part[inner.len()..]
    };
    text.split_inclusive(['\n', '\t']).map(escaped).collect()
}
