//! A review of the whole code base: a sweep for systemic problems, then each story against its code.
//!
//! Both phases run the one review loop, so an audit resumes where it stopped and reads again only
//! what has changed.

mod stories;

use crate::candidate::Input;
use crate::error::{OnFile, Result};
use crate::model::{DecisionKind, Finding, RepoPath, Report, Trigger};
use crate::report::markdown;
use crate::review::{
    Brief, Effort, Event, Objection, Options, Prepared, Progress, Request, Reviewed, Silent,
    Workspace,
};

pub const REPORT_FILE: &str = "docs/reviews/post-implementation-review.md";
pub const USUAL_SPEC: &str = "docs/user-stories.md";

const SWEEP: &str = "This is an audit: the diff is a part of the whole code base, shown as new. Look for \
    systemic problems: security weaknesses, error handling that loses failures, broken contracts between \
    modules, duplicated or dead logic, and patterns that the code applies unevenly. Report a pattern once.";

const STORY: &str = "This is an audit of one user story, which is given as the guidelines. The diff is the \
    existing code that seems to bear on it, shown as new. Report only where that code fails the story or one \
    of its criteria (P1). Give no evidence for what is missing, and make it a question if it may be in other files.";

#[derive(Debug, Clone)]
pub struct AuditRequest {
    pub options: Options,
    /// The file of stories, and its text.
    pub spec: Option<(RepoPath, String)>,
}

/// What an audit has still to send.
#[derive(Debug, Default, serde::Serialize)]
pub struct Estimate {
    pub files: usize,
    pub stories: usize,
    /// For the reviewer that has the most to read.
    pub bytes: u64,
    pub calls: usize,
    pub limit: u64,
}

fn phases<'w>(
    workspace: &'w Workspace,
    request: &AuditRequest,
) -> Result<Vec<(Prepared<'w>, Options)>> {
    let options = |name: &str, focus: &str| {
        let brief = Brief { name: name.to_owned(), focus: focus.to_owned(), whole: false };
        Options { brief: Some(brief), first: None, ..request.options.clone() }
    };
    let everything = Request {
        options: request.options.clone(),
        ..Request::new(Input::Everything, Trigger::Audit)
    };
    let mut sweep = Prepared::new(workspace, &everything)?;
    // Each audit rewrites its report, which would otherwise always be new.
    sweep.candidates[0].files.retain(|file| file.path != REPORT_FILE.into());
    let mut phases = Vec::new();
    if let Some((file, text)) = &request.spec {
        let candidates = stories::candidates(&sweep.candidates[0], file, text)?;
        phases.push((sweep.with_candidates(candidates), options("story", STORY)));
    }
    phases.insert(0, (sweep, options("sweep", SWEEP)));
    Ok(phases)
}

pub fn estimate(workspace: &Workspace, request: &AuditRequest) -> Result<Estimate> {
    let mut estimate = Estimate::default();
    for (index, (prepared, options)) in phases(workspace, request)?.into_iter().enumerate() {
        estimate.limit = prepared.config().review.max_bytes;
        let reviewed =
            prepared.review(&Options { effort: Effort::Recall, ..options }, &mut Silent)?;
        let (report, mut by_reviewer) =
            (&reviewed.report, std::collections::HashMap::<_, u64>::new());
        reviewed
            .planned
            .iter()
            .for_each(|call| *by_reviewer.entry(&call.reviewer).or_default() += call.bytes as u64);
        let mut bytes = by_reviewer.into_values().max().unwrap_or(0);
        estimate.calls += reviewed.planned.len();
        // Past the limit nothing is planned, so the calls are reckoned from the size.
        if bytes == 0
            && report.open_decisions().any(|decision| decision.kind == DecisionKind::Limit)
        {
            bytes = reviewed
                .candidates
                .iter()
                .flat_map(|candidate| &candidate.files)
                .map(|file| file.bytes())
                .sum();
            estimate.calls +=
                report.per_channel.len() * (bytes as usize).div_ceil(crate::review::SHARD_BYTES);
        }
        estimate.bytes += bytes;
        match index {
            0 => estimate.files = report.files.len(),
            _ => estimate.stories = reviewed.candidates.len(),
        }
    }
    Ok(estimate)
}

pub fn review(
    workspace: &Workspace,
    request: &AuditRequest,
    objections: &[(Finding, Objection)],
    progress: &mut dyn Progress,
) -> Result<Reviewed> {
    let mut phases = phases(workspace, request)?
        .into_iter()
        .zip(["sweeping the code base", "checking each story"]);
    let mut run = |((prepared, options), stage): ((Prepared, Options), &str)| {
        progress.on(Event::Stage(stage));
        prepared.objecting(objections).review(&options, progress)
    };
    let mut whole = phases.next().map(&mut run).expect("the sweep is always there")?;
    for phase in phases {
        crate::review::join_reports(&mut whole.report, run(phase)?.report, &workspace.cx);
        workspace.set_last_run(&whole.report);
        workspace.cache.keep_run(&whole.report, &whole.candidates, true);
    }
    Ok(whole)
}

pub fn write_report(workspace: &Workspace, report: &Report) -> Result<()> {
    let file = workspace.repo.file(&REPORT_FILE.into());
    let date = report.metadata.time.strftime("%F");
    let text = format!(
        "# Post-implementation review\n\nWritten by `mmr-hooks audit` on {date}.\n\n{}",
        markdown::review(report)
    );
    crate::unix::write_atomically(&file, (text.trim_end().to_owned() + "\n").as_bytes(), 0o644)
        .on("write", &file)
}
