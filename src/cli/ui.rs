//! The two output streams. A stream that is closed never stops a command or changes its result.

use std::io::{IsTerminal, Write};

use crate::checks::redact;
use crate::error::Error;
use crate::report::inert;

/// The output formats of commands that report something other than a review.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    #[default]
    Text,
    Json,
}

impl Format {
    pub fn show(self, ui: &Ui, text: &str, json: &impl serde::Serialize) {
        match self {
            Self::Text => ui.say(text),
            Self::Json => ui.json(json),
        }
    }
}

#[derive(Debug, Default)]
pub struct Ui;

impl Ui {
    /// A result, on stdout. Any control characters in it are shown, not obeyed.
    pub fn say(&self, text: impl AsRef<str>) {
        self.say_styled(&format!("{}\n", inert(text.as_ref())));
    }

    /// Progress or advice, on stderr, made harmless in the same way.
    pub fn note(&self, text: impl AsRef<str>) {
        self.note_styled(&format!("{}\n", inert(text.as_ref())));
    }

    /// Text whose outside parts are already inert. Colour is dropped where it is not wanted.
    pub fn say_styled(&self, text: &str) {
        let _ = anstream::stdout().write_all(text.as_bytes());
    }

    pub fn note_styled(&self, text: &str) {
        let _ = anstream::stderr().write_all(text.as_bytes());
    }

    pub fn json(&self, value: &impl serde::Serialize) {
        if let Ok(text) = serde_json::to_string_pretty(value) {
            let _ = writeln!(std::io::stdout(), "{text}");
        }
    }

    pub fn warn(&self, text: impl AsRef<str>) {
        self.labelled("warning", anstyle::AnsiColor::Yellow, text.as_ref());
    }

    pub fn error(&self, error: &Error) {
        self.labelled("error", anstyle::AnsiColor::Red, &error.message);
        self.labelled("hint", anstyle::AnsiColor::Cyan, &error.hint);
    }

    /// Whether a person is there to answer a question.
    pub fn is_interactive(&self) -> bool {
        std::io::stdin().is_terminal() && std::io::stderr().is_terminal()
    }

    fn labelled(&self, label: &str, colour: anstyle::AnsiColor, text: &str) {
        let style = colour.on_default().bold();
        self.note_styled(&format!("{style}{label}:{style:#} {}\n", inert(&redact(text))));
    }
}
