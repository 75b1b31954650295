//! One file a command: parse, call, render. The only code that prints or chooses an exit code.

mod accept;
mod ack;
mod agent;
mod audit;
mod cancel;
mod dispute;
mod doctor;
mod explain;
mod fix;
mod flags;
mod hook;
mod install;
mod log;
mod pr;
mod progress;
mod reconcile;
mod review;
mod shell_init;
mod status;
mod trust;
mod ui;
mod uninstall;

use std::process::ExitCode;

use clap::Parser;

use crate::checks::redact;
use crate::context::Context;
use crate::error::{Error, Result};
use crate::model::Verdict;

use ui::Ui;

/// A multi-model AI code review in front of git commit, git push and gh pr create
#[derive(Debug, Parser)]
#[command(name = "mmr-hooks", version)]
pub struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Debug, clap::Subcommand)]
enum Command {
    Install(install::Args),
    Uninstall(uninstall::Args),
    Review(Box<review::Args>),
    Status(status::Args),
    Cancel(cancel::Args),
    Ack(ack::Args),
    Dispute(dispute::Args),
    Accept(accept::Args),
    Trust(trust::Args),
    Log(log::Args),
    Explain(explain::Args),
    Reconcile(reconcile::Args),
    Fix(Box<fix::Args>),
    Audit(Box<audit::Args>),
    #[command(subcommand)]
    Pr(pr::Args),
    Doctor(doctor::Args),
    ShellInit(shell_init::Args),
    #[command(subcommand, hide = true)]
    Hook(hook::Hook),
}

/// How a command ended, short of an error.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Outcome {
    Done,
    Verdict(Verdict),
    /// The command has already said what is wrong.
    Failed,
}

impl Outcome {
    fn code(self) -> u8 {
        match self {
            Self::Done | Self::Verdict(Verdict::Pass | Verdict::DegradedPass) => 0,
            Self::Failed => 1,
            Self::Verdict(Verdict::Blocked) => 2,
            Self::Verdict(Verdict::NeedsUserDecision) => 3,
        }
    }
}

pub fn main() -> ExitCode {
    let ui = Ui;
    let outcome = match Cli::try_parse() {
        Ok(cli) => run(cli.command, &ui).unwrap_or_else(|error| {
            ui.error(&error);
            if wants_json() {
                ui.json(&Error::new(redact(&error.message).as_str(), &error.hint));
            }
            Outcome::Failed
        }),
        // clap's own code for a usage error is 2, which here means `blocked`.
        Err(usage) => {
            let _ = usage.print();
            if usage.use_stderr() { Outcome::Failed } else { Outcome::Done }
        }
    };
    ExitCode::from(outcome.code())
}

/// Whether the caller reads JSON, and so gets an error as JSON too.
fn wants_json() -> bool {
    let words: Vec<_> = std::env::args_os().collect();
    words.iter().any(|word| word == "--format=json")
        || words.windows(2).any(|pair| pair == ["--format", "json"])
}

fn run(command: Command, ui: &Ui) -> Result<Outcome> {
    let cx = &Context::of_process()?;
    match command {
        Command::Install(args) => install::run(args, cx, ui),
        Command::Uninstall(args) => uninstall::run(args, cx, ui),
        Command::Doctor(args) => doctor::run(args, cx, ui),
        Command::ShellInit(args) => shell_init::run(args, cx, ui),
        Command::Review(args) => review::run(*args, cx, ui),
        Command::Status(args) => status::run(args, cx, ui),
        Command::Cancel(args) => cancel::run(args, cx, ui),
        Command::Ack(args) => ack::run(args, cx, ui),
        Command::Dispute(args) => dispute::run(args, cx, ui),
        Command::Accept(args) => accept::run(args, cx, ui),
        Command::Trust(args) => trust::run(args, cx, ui),
        Command::Log(args) => log::run(args, cx, ui),
        Command::Explain(args) => explain::run(args, cx, ui),
        Command::Reconcile(args) => reconcile::run(args, cx, ui),
        Command::Fix(args) => fix::run(*args, cx, ui),
        Command::Audit(args) => audit::run(*args, cx, ui),
        Command::Pr(args) => pr::run(args, cx, ui),
        Command::Hook(hook) => hook::run(hook, cx, ui),
    }
}
