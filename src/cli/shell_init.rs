use crate::context::Context;
use crate::error::Result;

use super::{Outcome, Ui};

/// Print a shell function that reminds you of the review after `gh pr create`
///
/// For bash and zsh, put `eval "$(mmr-hooks shell-init bash)"` in your rc file. For fish, put
/// `mmr-hooks shell-init fish | source` in config.fish.
#[derive(Debug, clap::Args)]
pub struct Args {
    shell: Shell,
}

#[derive(Debug, Clone, Copy, clap::ValueEnum)]
enum Shell {
    Bash,
    Zsh,
    Fish,
}

pub fn run(args: Args, _: &Context, ui: &Ui) -> Result<Outcome> {
    let function = match args.shell {
        Shell::Bash | Shell::Zsh => include_str!("../../hooks/gh.bash"),
        Shell::Fish => include_str!("../../hooks/gh.fish"),
    };
    ui.say(function.trim_end());
    Ok(Outcome::Done)
}

/// How to load the function, for the user's own shell.
pub fn advice(cx: &Context) -> &'static str {
    match cx.var("SHELL").and_then(|shell| shell.rsplit('/').next()) {
        Some("fish") => "add to ~/.config/fish/config.fish: mmr-hooks shell-init fish | source",
        Some("zsh") => "add to ~/.zshrc: eval \"$(mmr-hooks shell-init zsh)\"",
        _ => "add to ~/.bashrc: eval \"$(mmr-hooks shell-init bash)\"",
    }
}
