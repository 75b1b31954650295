//! One file a command: parse, call, render. The only code that prints or chooses an exit code.

mod agent;
mod doctor;
mod install;
mod shell_init;
mod ui;
mod uninstall;

use std::process::ExitCode;

use clap::Parser;

use crate::context::Context;
use crate::error::Result;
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
    Doctor(doctor::Args),
    ShellInit(shell_init::Args),
    #[command(subcommand, hide = true)]
    Hook(Hook),
}

#[derive(Debug, clap::Subcommand)]
enum Hook {
    Agent(agent::Args),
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

fn run(command: Command, ui: &Ui) -> Result<Outcome> {
    let cx = &Context::of_process()?;
    match command {
        Command::Install(args) => install::run(args, cx, ui),
        Command::Uninstall(args) => uninstall::run(args, cx, ui),
        Command::Doctor(args) => doctor::run(args, cx, ui),
        Command::ShellInit(args) => shell_init::run(args, cx, ui),
        Command::Hook(Hook::Agent(args)) => agent::run(args, cx, ui),
    }
}
