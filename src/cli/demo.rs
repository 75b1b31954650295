use anstyle::{AnsiColor, Style};

use super::{Outcome, Ui};
use crate::context::Context;
use crate::demo::{self, Cue};
use crate::error::Result;
use crate::report::inert;

/// The demo's own words are set apart from the output of the commands that it runs.
const VOICE: Style = AnsiColor::Green.on_default();
const BOLD: Style = Style::new().bold();
const WIDTH: usize = 78;

/// See a faulty push stopped, fixed and pushed, in a scratch repository
///
/// The reviewers are those that `install` would choose, and they are sent a few lines of made-up
/// Python. With none, the built-in checks run alone. Your repositories and settings are not
/// touched, and the scratch repository is removed afterwards.
#[derive(Debug, clap::Args)]
pub struct Args {
    /// Run only the built-in checks, and send nothing to any model
    #[arg(long)]
    checks_only: bool,
}

pub fn run(args: Args, cx: &Context, ui: &Ui) -> Result<Outcome> {
    demo::run(cx, args.checks_only, &|cue| ui.say_styled(&render(cue)))?;
    Ok(Outcome::Done)
}

fn render(cue: Cue) -> String {
    match cue {
        Cue::Heading(text) => format!("\n{VOICE}{BOLD}# {text}{BOLD:#}\n"),
        Cue::Typed(line) => format!("{BOLD}$ {line}{BOLD:#}\n"),
        Cue::Remark(text) => {
            wrapped(&inert(text)).iter().map(|line| format!("{VOICE}# {line}{VOICE:#}\n")).collect()
        }
    }
}

fn wrapped(text: &str) -> Vec<String> {
    let mut lines: Vec<String> = Vec::new();
    for word in text.split_whitespace() {
        match lines.last_mut() {
            Some(line) if line.len() + word.len() < WIDTH => *line += &format!(" {word}"),
            _ => lines.push(word.to_owned()),
        }
    }
    lines
}
