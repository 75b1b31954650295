use crate::context::Context;
use crate::error::Result;
use crate::git::Repo;
use crate::install;

use super::{Outcome, Ui};

/// Remove the hooks from this clone, and put back those that were there before
#[derive(Debug, clap::Args)]
pub struct Args {
    /// Show what would change, and change nothing
    #[arg(long)]
    dry_run: bool,
}

pub fn run(args: Args, cx: &Context, ui: &Ui) -> Result<Outcome> {
    let repo = Repo::discover(cx)?;
    let plan = install::plan_removal(&repo)?;
    let steps = plan.describe(&repo);
    if steps.is_empty() && !install::is_installed(&repo) {
        ui.say("mmr-hooks is not installed in this clone.");
        return Ok(Outcome::Done);
    }
    if args.dry_run {
        steps.iter().for_each(|step| ui.say(format!("would {step}")));
    } else {
        install::remove(&repo, &plan)?;
        let kept = repo.state_dir();
        ui.say(format!("Uninstalled. The journal and settings stay in {}.", kept.display()));
    }
    plan.notes.iter().for_each(|note| ui.say(note));
    Ok(Outcome::Done)
}
