//! What people decide about a review: to accept it, to live with a finding, or to dispute one.

use std::collections::BTreeMap;

use jiff::Timestamp;

use super::acks::{AckFile, Acks, Known, Scope};
use super::{Effort, Prepared, Progress, Reviewed, Silent, Trusting, Workspace, status};
use crate::candidate::{ACKS_DIRECTORY, Input, setting_id};
use crate::checks::redact;
use crate::error::{Error, OnFile, Result};
use crate::findings::MmrAck;
use crate::git::Objects;
use crate::model::{
    Ack, Claim, Decision, Finding, Redacted, RepoPath, Report, Trigger, Verdict, listed,
};
use crate::store::Event;

const SHORTEST_PREFIX: usize = 4;

/// A reason has to say something. The hints' own `...` does not.
pub fn reason(text: &str) -> Result<Redacted> {
    if text.trim_matches(|c: char| c.is_whitespace() || c == '.' || c == '…').is_empty() {
        return Err(Error::new(
            "the reason is empty",
            "say why, in words that will make sense later",
        ));
    }
    Ok(redact(text.trim()))
}

/// Answers a `needs-user-decision`, for that content only.
pub fn accept(workspace: &Workspace, id: Option<&str>, why: &str) -> Result<Vec<Decision>> {
    let reason = reason(why)?;
    let nothing = |what: String| {
        Error::new(format!("there is nothing to accept: {what}"), "run `mmr-hooks review`")
    };
    let report = match id {
        Some(id) => workspace.find_run(id)?,
        None => workspace.last_run().ok_or_else(|| nothing("no review has run here".to_owned()))?,
    };
    match report.verdict {
        Verdict::NeedsUserDecision => {}
        Verdict::Pass | Verdict::DegradedPass => {
            return Err(nothing(format!("the last verdict was {}", report.verdict)));
        }
        Verdict::Blocked => {
            let hint = "fix each finding, or live with one: `mmr-hooks ack KEY --reason \"...\"`";
            return Err(Error::new(
                "the last verdict was blocked, which `accept` never clears",
                hint,
            ));
        }
    }
    let decisions: Vec<_> = report.open_decisions().cloned().collect();
    let keys = decisions.iter().flat_map(|decision| &decision.keys).copied().collect();
    workspace.record(Event::Accept { keys, reason, branch: report.metadata.branch })?;
    Ok(decisions)
}

fn only<T>(prefix: &str, matches: BTreeMap<String, T>, what: &str, hint: &str) -> Result<T> {
    if matches.len() > 1 || (prefix.len() < SHORTEST_PREFIX && !matches.is_empty()) {
        let keys = listed(matches.keys(), 4);
        return Err(Error::new(
            format!("`{prefix}` is too short to name one {what}: {keys}"),
            "type more of the key",
        ));
    }
    matches
        .into_values()
        .next()
        .ok_or_else(|| Error::new(format!("no {what} has a key that starts with `{prefix}`"), hint))
}

/// Secrets that stopped a bypass are in no review, and have to be found to be acked.
const REFUSED: &str = "refused secrets";

pub fn note_refused(workspace: &Workspace, secrets: &[Finding]) {
    workspace.cache.set_note(REFUSED, &secrets);
}

/// The finding with this key, and the review that last showed it: this branch's, if it has one.
fn find_finding(workspace: &Workspace, prefix: &str) -> Result<(Finding, Option<Report>)> {
    let (prefix, branch) = (prefix.trim().to_ascii_lowercase(), workspace.branch()?);
    let mut reports = workspace.cache.runs_mentioning(&format!("\"finding_key\":\"{prefix}"), 50);
    reports.sort_by_key(|report| report.metadata.branch != branch);
    let mut others: Vec<Finding> = workspace.cache.note(REFUSED).unwrap_or_default();
    if reports.is_empty() {
        let now = status::recall(workspace, Input::WorkingTree { base: None }, Trigger::Review);
        others.extend(now.into_iter().flat_map(|(report, _)| report.reconciled_findings));
    }
    let shown = reports
        .iter()
        .flat_map(|report| report.reconciled_findings.iter().map(move |each| (each, Some(report))));
    let mut matches = BTreeMap::new();
    for (finding, report) in shown.chain(others.iter().map(|each| (each, None))) {
        if finding.key().to_string().starts_with(&prefix) {
            matches.entry(finding.key().to_string()).or_insert((finding, report));
        }
    }
    let (finding, report) =
        only(&prefix, matches, "finding", "run `mmr-hooks status` to see the keys")?;
    Ok((finding.clone(), report.cloned()))
}

pub struct NewAck<'a> {
    pub reason: &'a str,
    pub defer: bool,
    pub scope: Scope,
}

/// Returns the finding and, for the project's scope, the file to commit.
pub fn ack(
    workspace: &Workspace,
    prefix: &str,
    new: &NewAck,
) -> Result<(Finding, Option<RepoPath>)> {
    let reason = reason(new.reason)?;
    let (finding, _) = find_finding(workspace, prefix)?;
    let is_built_in = finding.is_built_in();
    if finding.threads.is_empty() && !is_built_in {
        let message = "that finding is from `review.engine`, whose verdict stands";
        return Err(Error::new(
            message,
            "acknowledge the finding with the engine, then run `mmr-hooks review --fresh`",
        ));
    }
    let claims = finding
        .merged
        .members
        .iter()
        .filter(|_| !is_built_in)
        .map(|member| member.claim.clone())
        .collect();
    let ack = Ack {
        key: finding.key(),
        threads: finding.threads.clone(),
        claims,
        copies_on_base: finding.copies_on_base,
        reason,
        defer: new.defer,
    };
    if new.scope != Scope::Project {
        workspace.record(Event::Ack(ack))?;
        return Ok((finding, None));
    }
    let mmr = MmrAck::of(finding.claim(), &ack.reason, Timestamp::now());
    // mmr takes a file's name for its key, and two of our findings can share one of mmr's.
    let mut path = RepoPath::from(ACKS_DIRECTORY).join(format!("{}.json", mmr.finding_key));
    let taken = std::fs::read(workspace.repo.file(&path))
        .ok()
        .and_then(|bytes| AckFile::parse(&bytes)?.mmr_hooks);
    if taken.is_some_and(|other| other.key != ack.key) {
        path = RepoPath::from(ACKS_DIRECTORY).join(format!("{}.json", ack.key));
    }
    let file = workspace.repo.file(&path);
    let text = serde_json::to_string_pretty(&AckFile { mmr, mmr_hooks: Some(ack) })
        .map_err(std::io::Error::from);
    let text = text.on("write", &file)? + "\n";
    workspace.record(Event::Trust { approved: vec![setting_id(&path, text.as_bytes())] })?;
    crate::unix::write_atomically(&file, text.as_bytes(), 0o644).on("write", &file)?;
    Ok((finding, Some(path)))
}

pub fn list_acks(workspace: &Workspace) -> Result<Vec<(Scope, Known)>> {
    let (objects, trusted) = (Objects::open(&workspace.repo)?, workspace.in_force()?.trusted);
    Ok(Acks::new(workspace, &objects, trusted.as_ref(), &Trusting::default()).all().to_vec())
}

/// Returns its key and its scope.
pub fn remove_ack(workspace: &Workspace, prefix: &str) -> Result<(String, Scope)> {
    let all = list_acks(workspace)?.into_iter().map(|(scope, known)| (known.key(), (scope, known)));
    let matches = all.filter(|(key, _)| key.starts_with(prefix)).collect();
    let (scope, known) = only(prefix, matches, "ack", "run `mmr-hooks ack --list`")?;
    let key = known.key();
    match (scope, known) {
        (Scope::Clone, Known::Ours(ack)) => workspace.record(Event::Unack { key: ack.key })?,
        (Scope::User, _) => {
            return Err(Error::new(
                "that ack is mmr's own",
                format!("delete acks/{key}.json under ~/.mmr"),
            ));
        }
        _ => {
            let is_it = |file: AckFile| {
                file.mmr_hooks.map_or(file.mmr.finding_key, |ack| ack.key.to_string()) == key
            };
            let mut files = super::trust::working_tree_acks(&workspace.repo).into_iter();
            if let Some((path, _)) =
                files.find(|(_, bytes)| AckFile::parse(bytes).is_some_and(is_it))
            {
                let file = workspace.repo.file(&path);
                std::fs::remove_file(&file).on("remove", &file)?;
            }
        }
    }
    Ok((key, scope))
}

/// Puts the author's objection to the finding's reviewers, once for each version of its file.
pub fn dispute(
    workspace: &Workspace,
    prefix: &str,
    why: &str,
    progress: &mut dyn Progress,
) -> Result<(Finding, Reviewed)> {
    let reason = reason(why)?;
    let (finding, report) = find_finding(workspace, prefix)?;
    if finding.threads.is_empty() {
        let hint = format!(
            "if it is wrong here, run `mmr-hooks ack {} --reason \"...\"`",
            finding.key().0.short()
        );
        return Err(Error::new("only a finding of the panel's can be disputed", hint));
    }
    let report = report.ok_or_else(|| {
        Error::new("no review has shown that finding yet", "run `mmr-hooks review`")
    })?;
    let (prepared, options) = Prepared::again(workspace, &report)?;
    let prepared =
        prepared.objecting(&[(finding.clone(), super::Objection { reason, is_final: false })]);
    Ok((finding, prepared.review(&options, progress)?))
}

/// Adds outside reviewers' findings to a review, and gives its new verdict.
pub fn add_reviewers(
    workspace: &Workspace,
    id: &str,
    outside: Vec<(String, Vec<Claim>)>,
) -> Result<Reviewed> {
    let report = workspace.find_run(id)?;
    let (mut prepared, mut options) = Prepared::again(workspace, &report)?;
    let config = prepared.config();
    if config.review.engine.is_some()
        || prepared.candidates[0].in_scope().all(|file| file.patch().is_none())
    {
        let message = format!("review {id} has no patches of its own to attach findings to");
        return Err(Error::new(message, "merge the files alone: `mmr-hooks reconcile FILE...`"));
    }
    if let Some((source, _)) =
        outside.iter().find(|(source, _)| config.panel().iter().any(|each| each.name == *source))
    {
        return Err(Error::new(
            format!("`{source}` is a member of the panel"),
            "rename the file: its stem names the source",
        ));
    }
    (prepared.outside, options.effort) = (outside, Effort::Recall);
    prepared.review(&options, &mut Silent)
}
