//! All that asis prints: results to stdout, progress and errors to stderr. There is no colour.

use anyhow::{Context, Result};
use indicatif::{HumanCount, ProgressBar, ProgressFinish, ProgressStyle};
use serde::Serialize;
use std::fmt::{Display, Write as _};
use std::io::{self, Write};
use std::path::Path;
use std::sync::Mutex;
use std::time::{Duration, Instant};

/// Prints a result and a newline. A reader that has left, such as `head`, is no error.
pub fn print(result: impl Display) -> Result<()> {
    match writeln!(io::stdout().lock(), "{result}") {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        other => other.context("cannot write to stdout"),
    }
}

pub fn print_json(result: &impl Serialize) -> Result<()> {
    print(escape_json(&serde_json::to_string_pretty(result)?))
}

/// Prints a message to stderr, if there is one. It may quote PHP, so only its layout is kept.
pub fn note(message: impl Display) {
    let lines = message.to_string().replace("\r\n", "\n").replace('\t', "    ");
    let _ = io::stderr().write_all((escape_lines(lines.split('\n')) + "\n").as_bytes());
}

pub fn warn(message: impl Display) {
    note(format_args!("warning: {message}"));
}

fn steers(character: char) -> bool {
    character.is_control() || matches!(character, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// Recorded text in a form that cannot steer a terminal.
pub fn escape(text: impl AsRef<[u8]>) -> String {
    let text = text.as_ref();
    let mut shown = String::with_capacity(text.len());
    for chunk in text.utf8_chunks() {
        for character in chunk.valid().chars() {
            match steers(character) {
                true => shown.extend(character.escape_debug()),
                false => shown.push(character),
            }
        }
        write!(shown, "{}", chunk.invalid().escape_ascii()).expect("strings grow");
    }
    shown
}

/// Each line escaped, as one text.
pub fn escape_lines(lines: impl IntoIterator<Item = impl AsRef<[u8]>>) -> String {
    Vec::from_iter(lines.into_iter().map(escape)).join("\n")
}

/// The same JSON, with escapes too for what JSON lets pass and a terminal would obey.
pub fn escape_json(json: &str) -> String {
    let mut shown = String::with_capacity(json.len());
    for character in json.chars() {
        match character > '~' && steers(character) {
            true => write!(shown, "\\u{:04x}", u32::from(character)).expect("strings grow"),
            false => shown.push(character),
        }
    }
    shown
}

/// A path as the user would type it: from the current folder if it lies within.
pub fn path(path: &Path) -> String {
    let here = std::env::current_dir().unwrap_or_default();
    let inside = path.strip_prefix(here).ok().filter(|inside| *inside != Path::new(""));
    escape(inside.unwrap_or(path).as_os_str().as_encoded_bytes())
}

/// The same, quoted if a shell would not take it as one word.
pub fn shell_word(word: &Path) -> String {
    let shown = path(word);
    shlex::try_quote(&shown).expect("NUL is escaped").into_owned()
}

/// `1 call`, `1,200 calls`, `2 processes`.
pub fn count(number: u64, noun: &str) -> String {
    let ending = match (number, noun.ends_with('s')) {
        (1, _) => "",
        (_, true) => "es",
        (_, false) => "s",
    };
    format!("{} {noun}{ending}", HumanCount(number))
}

/// A bar that shows only on a terminal and leaves no trace.
pub fn progress(label: &'static str, length: u64) -> ProgressBar {
    styled(ProgressBar::new(length), label, "{msg} {wide_bar} {percent}%, {eta} left")
}

/// As [`progress`], for work of unknown length.
pub fn spinner(label: &'static str) -> ProgressBar {
    let spinner = styled(ProgressBar::new_spinner(), label, "{msg} {spinner}");
    spinner.enable_steady_tick(Duration::from_millis(100));
    spinner
}

/// A bar or a spinner for each stage of long work, one after another.
#[derive(Default)]
pub struct Stages(Mutex<Option<ProgressBar>>);

impl Stages {
    /// Above the bar, which goes on.
    pub fn note(&self, message: impl Display) {
        match &*self.0.lock().expect("drawing does not panic") {
            Some(bar) => bar.suspend(|| note(message)),
            None => note(message),
        }
    }
}

impl asis_worker::Progress for Stages {
    fn start(&self, stage: &'static str, steps: usize) {
        let mut current = self.0.lock().expect("drawing does not panic");
        // Where no bar is drawn, a log still shows what took long.
        if let Some(last) =
            current.take().filter(|it| it.is_hidden() && it.elapsed().as_secs() >= 10)
        {
            note(format!("{} took {} s.", last.message(), last.elapsed().as_secs()));
        }
        *current = Some(if steps == 0 { spinner(stage) } else { progress(stage, steps as u64) });
    }

    fn advance(&self) {
        self.0.lock().expect("drawing does not panic").iter().for_each(|bar| bar.inc(1));
    }
}

/// A line that is redrawn on a terminal, and printed now and then anywhere else.
pub struct StatusLine {
    bar: ProgressBar,
    printed: Instant,
}

impl StatusLine {
    pub fn new() -> Self {
        Self { bar: styled(ProgressBar::new_spinner(), "", "{wide_msg}"), printed: Instant::now() }
    }

    pub fn show(&mut self, text: String) {
        if self.bar.is_hidden() && self.printed.elapsed() >= Duration::from_secs(10) {
            note(&text);
            self.printed = Instant::now();
        }
        self.bar.set_message(text);
    }

    pub fn warn(&self, message: impl Display) {
        self.bar.suspend(|| warn(message));
    }
}

fn styled(bar: ProgressBar, label: &'static str, template: &str) -> ProgressBar {
    let style = ProgressStyle::with_template(template).expect("the templates are valid");
    bar.with_style(style).with_message(label).with_finish(ProgressFinish::AndClear)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn control_characters_and_stray_bytes_are_escaped() {
        assert_eq!(escape(b"\x1b[2J\n\xff\0"), r"\u{1b}[2J\n\xff\0");
        assert_eq!(escape("\u{9b}\u{202e}"), r"\u{9b}\u{202e}");
        assert_eq!(escape(r"Café\Menu::l'été"), r"Café\Menu::l'été");
    }
}
