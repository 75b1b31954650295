use super::flags::{PanelFlags, ReportFormat, read_spec};
use super::progress::Display;
use super::{Outcome, Ui};
use crate::context::Context;
use crate::error::{Error, Result};
use crate::fix::{self, FixRequest, Fixed, Subject};
use crate::github::PullRequest;
use crate::model::{StopReason, Verdict, listed};
use crate::report;
use crate::review::Workspace;

/// Review, fix and review again, until the full panel finds nothing
#[derive(Debug, clap::Args)]
#[command(group = clap::ArgGroup::new("input").args(["base", "pr", "audit", "staged", "undo"]))]
pub struct Args {
    /// Stop after this many rounds; the last fixes are then unconfirmed
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    max_iterations: Option<u32>,
    /// Commit the fixer's changes, and only those, after each round
    #[arg(long)]
    commit: bool,
    /// Have the fixer write this change first
    #[arg(long, value_name = "TEXT")]
    implement: Option<String>,
    /// Take back the last run's edits and commits
    #[arg(long, conflicts_with_all = ["commit", "implement", "max_iterations"])]
    undo: bool,
    /// Compare the working tree with this ref, in place of the branch's base
    #[arg(long, value_name = "REF")]
    base: Option<String>,
    /// Compare it with the base of this pull request, which has to be checked out
    #[arg(long, value_name = "N|URL")]
    pr: Option<Option<String>>,
    /// Work through the findings of `mmr-hooks audit`
    #[arg(long)]
    audit: bool,
    #[arg(long, hide = true)]
    staged: bool,
    #[arg(long, value_enum, default_value_t)]
    format: ReportFormat,
    #[command(flatten)]
    panel: PanelFlags,
}

pub fn run(args: Args, cx: &Context, ui: &Ui) -> Result<Outcome> {
    let workspace = Workspace::open(cx)?;
    if args.staged {
        let message = "the fixer edits the working tree, so a loop on what is staged would never see its fixes";
        return Err(Error::new(message, "run `mmr-hooks fix`, then stage the result"));
    }
    if args.undo {
        return undo(&workspace, args.format, ui);
    }
    let spec = args
        .panel
        .spec
        .as_ref()
        .filter(|_| !args.audit)
        .map(|file| read_spec(cx, file))
        .transpose()?;
    let (subject, options) = if args.audit {
        let audit = super::audit::request(&workspace, args.panel)?;
        (Subject::Audit(audit.clone().into()), audit.options)
    } else {
        let base = args
            .pr
            .map(|selector| base_of_pull(&workspace, selector.as_deref()))
            .transpose()?
            .or(args.base);
        (Subject::Change(base), args.panel.into_options(cx)?)
    };
    let max_iterations = args.max_iterations.map(|most| most as usize);
    let request = FixRequest {
        subject,
        options,
        spec,
        implement: args.implement,
        max_iterations,
        commit: args.commit,
    };

    let Fixed { run, last } = fix::run(cx, &request, &mut Display::new(cx, ui))?;
    match args.format {
        ReportFormat::Text => ui.say_styled(&report::fix::terminal(&run, &last.report)),
        ReportFormat::Markdown => ui.say(report::fix::as_markdown(&run, &last.report)),
        ReportFormat::Html => {
            ui.say(report::html::page(&last.report, &last.candidates, Some(&run)))
        }
        ReportFormat::Sarif => args.format.show(&last, ui),
        ReportFormat::Json => {
            let mut json = serde_json::json!(run);
            json["review"] = serde_json::json!(last.report);
            ui.json(&json);
        }
    }
    Ok(Outcome::Verdict(if run.stop_reason == StopReason::Converged {
        Verdict::Pass
    } else {
        Verdict::NeedsUserDecision
    }))
}

fn base_of_pull(workspace: &Workspace, selector: Option<&str>) -> Result<String> {
    let fetched = PullRequest::find(workspace, selector)?.fetch(workspace)?;
    let head = workspace.refs()?.head.commit.as_ref();
    if !workspace.repo.walk(std::slice::from_ref(&fetched.head), head)?.is_empty() {
        let number = fetched.pull.number;
        return Err(Error::new(
            format!("pull request {number} is not checked out here"),
            format!("run `gh pr checkout {number}`"),
        ));
    }
    Ok(fetched.base.1.to_string())
}

fn undo(workspace: &Workspace, format: ReportFormat, ui: &Ui) -> Result<Outcome> {
    let undone = fix::undo(&workspace.repo)?;
    if format == ReportFormat::Json {
        ui.json(&undone);
    } else {
        ui.say(format!(
            "Restored: {}",
            if undone.restored.is_empty() {
                "nothing".to_owned()
            } else {
                listed(&undone.restored, 20)
            }
        ));
        undone
            .head
            .iter()
            .for_each(|head| ui.say(format!("The branch is back at {}.", head.short())));
        if undone.commits_kept {
            ui.say("The run's commits stay, since they were pushed or built on; `git diff` shows the files against them.");
        }
    }
    if undone.refused.is_empty() {
        return Ok(Outcome::Done);
    }
    let message =
        format!("edited since the fix, and so left as they are: {}", listed(&undone.refused, 20));
    ui.error(&Error::new(message, "take the fixer's part out by hand, or take back your edit and run `mmr-hooks fix --undo` again"));
    Ok(Outcome::Failed)
}
