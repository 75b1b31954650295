use super::flags::{PanelFlags, ReportFormat, read_text};
use super::progress::Display;
use super::{Outcome, Ui};
use crate::audit::{self, AuditRequest};
use crate::context::Context;
use crate::error::Result;
use crate::model::{RepoPath, Step, Verdict, counted, sized};
use crate::report::text;
use crate::review::Workspace;

/// Review the whole code base, and each story of --spec (by default docs/user-stories.md)
#[derive(Debug, clap::Args)]
pub struct Args {
    /// Show the size and the number of calls, and send nothing
    #[arg(long)]
    dry_run: bool,
    #[arg(long, value_enum, default_value_t)]
    format: ReportFormat,
    #[command(flatten)]
    panel: PanelFlags,
}

pub(super) fn request(workspace: &Workspace, mut flags: PanelFlags) -> Result<AuditRequest> {
    let usual = Some(workspace.repo.file(&audit::USUAL_SPEC.into()))
        .filter(|file| file.is_file() && !file.is_symlink());
    let spec = flags.spec.take().or(usual).map(|file| {
        let name = workspace.repo_path(&file).unwrap_or_else(|_| RepoPath::from("the stories"));
        read_text(&workspace.cx, &file).map(|text| (name, text))
    });
    Ok(AuditRequest { spec: spec.transpose()?, options: flags.into_options(&workspace.cx)? })
}

pub fn run(args: Args, cx: &Context, ui: &Ui) -> Result<Outcome> {
    let workspace = Workspace::open(cx)?;
    let mut request = request(&workspace, args.panel)?;
    let estimate = audit::estimate(&workspace, &request)?;
    let stories = match estimate.stories {
        0 => String::new(),
        1 => " and 1 story".to_owned(),
        count => format!(" and {count} stories"),
    };
    let (files, bytes, calls) =
        (counted(estimate.files, "file"), sized(estimate.bytes), counted(estimate.calls, "call"));
    ui.note(format!("mmr-hooks: auditing {files}{stories}: {bytes} unread, in about {calls}"));
    let is_json = args.format == ReportFormat::Json;
    if args.dry_run {
        is_json.then(|| ui.json(&estimate));
        return Ok(Outcome::Done);
    }

    if estimate.bytes > estimate.limit {
        let (enough, over) = (
            crate::review::enough_for(estimate.bytes),
            format!("that is over the limit of {}", sized(estimate.limit)),
        );
        let question =
            dialoguer::Confirm::new().with_prompt(format!("{over}. Go ahead?")).default(false);
        if !(ui.is_interactive() && !cx.inside_agent() && question.interact().unwrap_or(false)) {
            let (verdict, next) = (
                Verdict::NeedsUserDecision,
                [Step::new("to go ahead", format!("mmr-hooks audit --max-bytes {enough}"))],
            );
            ui.note(format!("mmr-hooks: {verdict}, {over}"));
            ui.note_styled(&text::steps(&next));
            is_json.then(|| ui.json(&serde_json::json!({"verdict": verdict, "approved": false, "summary": over, "estimate": estimate, "next": next})));
            return Ok(Outcome::Verdict(verdict));
        }
        request.options.max_bytes = Some(enough);
    }
    let reviewed = audit::review(&workspace, &request, &[], &mut Display::new(cx, ui))?;
    args.format.show(&reviewed, ui);
    audit::write_report(&workspace, &reviewed.report)?;
    ui.note(format!("mmr-hooks: wrote {}", audit::REPORT_FILE));
    Ok(Outcome::Verdict(reviewed.report.verdict))
}
