//! A model's answer, and the code and suggestions within its prose.

use super::{Gate, Rejection, shortened};
use serde::{Deserialize, Serialize};

const MOST_BYTES: usize = 256 << 10;
const MOST_SUGGESTIONS: usize = 20;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum FinishReason {
    Whole,
    /// At the limit of tokens.
    Cut,
    Refused,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Reply {
    pub text: String,
    pub ending: FinishReason,
}

#[derive(Default)]
struct Parts<'a> {
    blocks: Vec<String>,
    prose: Vec<&'a str>,
    /// Whether it ends within a block.
    is_open: bool,
}

impl Reply {
    fn parts(&self) -> Parts<'_> {
        // Some servers leave a model's reasoning, drafts and all, ahead of its answer.
        let text = self.text.trim_start_matches('\u{feff}').trim_start();
        let thought = text.strip_prefix("<think>").map(|it| it.split_once("</think>"));
        let text = thought.map_or(text, |parts| parts.map_or("", |it| it.1)).trim_start();
        let mut parts = Parts::default();
        if text.starts_with("<?php") {
            let (code, prose) = text.split_at(text.rfind("\nSuggestions:").unwrap_or(text.len()));
            parts.blocks.push(code.replace("\r\n", "\n"));
            parts.prose.extend(prose.lines());
            return parts;
        }
        let mut lines = text.lines();
        while let Some(line) = lines.next() {
            let ticks = line.trim_start().bytes().take_while(|&it| it == b'`').count();
            if ticks < 3 {
                parts.prose.push(line);
                continue;
            }
            parts.is_open = true;
            let inside = lines.by_ref().take_while(|line| {
                parts.is_open =
                    line.trim().len() < ticks || line.trim().bytes().any(|it| it != b'`');
                parts.is_open
            });
            let block = Vec::from_iter(inside).join("\n");
            parts.blocks.push(block);
        }
        parts
    }

    /// The file that it offers: its longest block of PHP.
    pub(super) fn code(&self) -> Result<String, Rejection> {
        let Parts { blocks, is_open, .. } = self.parts();
        let files = blocks.iter().map(|it| it.trim()).filter(|it| it.starts_with("<?php"));
        let (gate, fault) = match (self.ending, files.max_by_key(|it| it.len())) {
            (FinishReason::Refused, _) => (Gate::Refused, "The reply declines the task."),
            (ending, _) if ending == FinishReason::Cut || is_open => {
                (Gate::Truncated, "The reply was cut off. Write the same tests more briefly.")
            }
            _ if self.text.trim().is_empty() => (Gate::Empty, "The reply is empty."),
            (_, None) => (Gate::Parse, "The reply has no fenced block that starts with `<?php`."),
            (_, Some(code)) if code.len() > MOST_BYTES => {
                (Gate::Parse, "The file is longer than 256 KiB.")
            }
            (_, Some(code)) => return Ok(format!("{}\n", code.trim_end_matches("?>").trim_end())),
        };
        Err(Rejection { gate, detail: fault.into() })
    }

    /// The cases that it proposes and does not test.
    pub fn suggestions(&self) -> Vec<String> {
        let is_title = |line: &&str| {
            line.trim_start_matches(['#', '*', ' ']).to_lowercase().starts_with("suggestions")
        };
        let item = |line: &str| {
            let (mark, text) = line.trim().split_once(' ')?;
            let is_mark = ["-", "*", ".", ")"].contains(&mark.trim_start_matches(char::is_numeric));
            is_mark.then(|| shortened(text.trim(), 300))
        };
        let lines = self.parts().prose.into_iter().skip_while(|line| !is_title(line));
        lines.filter_map(item).take(MOST_SUGGESTIONS).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn whole(text: &str) -> Reply {
        Reply { text: text.into(), ending: FinishReason::Whole }
    }

    #[test]
    fn the_file_is_found_however_it_is_wrapped() {
        for text in [
            "Here it is:\r\n```php\r\n<?php\r\nf();\r\n```\r\nSuggestions:\r\n- a zero",
            "\u{feff}<?php\nf();\n?>\nSuggestions:\n1. a zero",
            "<think>```\n<?php a_longer_draft();</think>\n````\n<?php\nf();\n````\n## Suggestions\n* a zero",
            "- a remark\n```sh\nphpunit --filter Total\n```\n```\n<?php\nf();\n```\n**Suggestions:**\n- a zero",
        ] {
            assert_eq!(whole(text).code().unwrap(), "<?php\nf();\n", "{text}");
            assert_eq!(whole(text).suggestions(), ["a zero"], "{text}");
        }
    }

    #[test]
    fn a_reply_without_a_whole_file_says_why() {
        for (text, gate) in [
            (" \n", Gate::Empty),
            ("```php\n<?php\nf();", Gate::Truncated),
            ("```php", Gate::Truncated),
            ("I would test the boundary.", Gate::Parse),
        ] {
            assert_eq!(whole(text).code().unwrap_err().gate, gate, "{text}");
        }
    }
}
