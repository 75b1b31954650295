use super::flags::PanelFlags;
use super::progress::Display;
use super::ui::Format;
use super::{Outcome, Ui};
use crate::context::Context;
use crate::error::Result;
use crate::github::{PullRequest, comment, feedback, receipt, reminder};
use crate::model::{Step, Trigger, counted};
use crate::report::text;
use crate::review::{self, Request, Workspace};

/// Post a review on a pull request, take in others' comments, or check the receipt
#[derive(Debug, clap::Subcommand)]
pub enum Args {
    /// Post the findings and a receipt; running it again updates them
    Comment {
        #[command(flatten)]
        target: Target,
        /// Post only these findings, by the start of their keys
        #[arg(long, value_name = "KEY", num_args = 1..)]
        only: Vec<String>,
        #[command(flatten)]
        panel: Box<PanelFlags>,
    },
    /// Take in the unresolved review threads, as findings for `status` and `fix`
    Feedback(Target),
    /// Fail unless a passing receipt matches the pull request as it is now
    Verify(Target),
}

#[derive(Debug, clap::Args)]
pub struct Target {
    /// [default: this branch's pull request]
    #[arg(value_name = "N|URL")]
    selector: Option<String>,
    /// The same, as `review` takes it
    #[arg(long, value_name = "N|URL", conflicts_with = "selector")]
    pr: Option<String>,
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

pub fn run(args: Args, cx: &Context, ui: &Ui) -> Result<Outcome> {
    let workspace = &Workspace::open(cx)?;
    let (Args::Comment { target, .. } | Args::Feedback(target) | Args::Verify(target)) = &args;
    let (pull, format) = (
        PullRequest::find(workspace, target.selector.as_deref().or(target.pr.as_deref()))?,
        target.format,
    );
    match args {
        Args::Comment { only, panel, .. } => {
            let fetched = pull.fetch(workspace)?;
            let request = Request {
                options: panel.into_options(cx)?,
                ..Request::new(fetched.input(), Trigger::PullRequest)
            };
            let reviewed = review::review(workspace, &request, &mut Display::new(cx, ui))?;
            reminder::note_reviewed(workspace, fetched.pull.number);
            let posted = comment::post(workspace, &fetched, &reviewed, &only)?;
            let (url, verdict) = (&fetched.pull.url, reviewed.report.verdict);
            let text = format!(
                "Posted {verdict} and the receipt on {url}: {} added, {} updated, {} in the summary.",
                counted(posted.added, "comment"),
                posted.updated,
                counted(posted.in_summary, "finding")
            );
            format.show(
                ui,
                &text,
                &serde_json::json!({"url": url, "verdict": verdict, "posted": posted}),
            );
            Ok(Outcome::Done)
        }
        Args::Feedback(_) => {
            let findings = feedback::fetch(workspace, &pull)?;
            if format == Format::Text {
                findings.iter().for_each(|finding| ui.say_styled(&text::finding(finding)));
            }
            let text = format!(
                "Pull request {} has {}.",
                pull.number,
                counted(findings.len(), "unresolved thread")
            );
            format.show(
                ui,
                &text,
                &serde_json::json!({"url": pull.url, "reconciled_findings": findings}),
            );
            if format == Format::Text && !findings.is_empty() {
                ui.say_styled(&text::steps(&[Step::new(
                    "to have a model work through them",
                    "mmr-hooks fix",
                )]));
            }
            Ok(Outcome::Done)
        }
        Args::Verify(_) => {
            let fetched = pull.fetch(workspace)?;
            let (receipt, number) = (receipt::verify(workspace, &fetched)?, fetched.pull.number);
            let panel = if receipt.panel.is_empty() {
                "the built-in checks alone".to_owned()
            } else {
                receipt.panel.join(", ")
            };
            let mut text = format!(
                "The receipt matches pull request {number} as it is now: {}, by {panel}.",
                receipt.verdict
            );
            if !receipt.verdict.passes() {
                text += &format!(
                    "\nIts author settles what is open, then runs `mmr-hooks pr comment {number}`."
                );
            }
            format.show(ui, &text, &receipt);
            Ok(Outcome::Verdict(receipt.verdict))
        }
    }
}
