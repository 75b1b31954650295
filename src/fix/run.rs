//! The loop. A round is a review and, if it finds something, a fix.

use std::collections::BTreeMap;

use super::stops::{History, Stop};
use super::test_command::{Tested, Tests};
use super::trail::{Edit, Trail};
use super::{commit, criteria, fixer};
use crate::audit::{self, AuditRequest};
use crate::candidate::Input;
use crate::checks::redact;
use crate::config::Config;
use crate::context::Context;
use crate::error::{Error, OnFile, Result};
use crate::github::feedback;
use crate::model::{
    ChannelStatus, Declined, Finding, FindingKey, FixRun, Redacted, RepoPath, Report,
};
use crate::model::{Round, StopReason, Trigger, Usage, Verdict, listed};
use crate::review::{
    Event, Objection, Options, Prepared, Progress, Request, Reviewed, Workspace, while_waiting,
};
use crate::unix::interrupt::Interrupts;

pub struct FixRequest {
    pub subject: Subject,
    pub options: Options,
    pub spec: Option<String>,
    pub implement: Option<String>,
    pub max_iterations: Option<usize>,
    pub commit: bool,
}

pub enum Subject {
    /// The working tree against this base, or against the branch's own.
    Change(Option<String>),
    Audit(Box<AuditRequest>),
}

pub struct Fixed {
    pub run: FixRun,
    pub last: Reviewed,
}

struct Loop<'a> {
    request: &'a FixRequest,
    config: Config,
    progress: &'a mut dyn Progress,
    trail: Trail,
    interrupts: Interrupts,
    history: History,
    rounds: Vec<Round>,
    /// What the fixer was given in the last round.
    handed: Vec<FindingKey>,
    objections: Vec<(Finding, Objection)>,
    tested: Tested,
    notes: Vec<String>,
    usage: Usage,
}

pub fn run(cx: &Context, request: &FixRequest, progress: &mut dyn Progress) -> Result<Fixed> {
    let workspace = Workspace::open(cx)?;
    if request.commit && workspace.repo.is_mid_operation() {
        return Err(Error::new(
            "a merge or rebase is under way, so `--commit` cannot commit",
            "finish it first, or leave `--commit` out",
        ));
    }
    let config = Prepared::new(&workspace, &request.of_change())?.config().clone();
    let mut tests =
        config.fix.test_command.clone().map(|command| Tests::new(command, cx, config.fix.timeout));
    let mut this = Loop {
        request,
        config,
        progress,
        trail: Trail::open(&workspace.repo)?,
        interrupts: Interrupts::new().on("watch for Ctrl-C in", &cx.cwd)?,
        history: History::default(),
        rounds: Vec::new(),
        handed: Vec::new(),
        objections: Vec::new(),
        tested: Tested::default(),
        notes: Vec::new(),
        usage: Usage::default(),
    };
    if let Some(task) = &request.implement {
        let (edits, _) = this.edit(&workspace, &fixer::implement(task, request.spec.as_deref()))?;
        if edits.is_empty() {
            return Err(Error::new(
                "the fixer wrote nothing for `--implement`",
                "describe the change in more detail",
            ));
        }
        let commit = this.commit(&workspace, &edits, &redact(task))?;
        this.notes.extend(
            commit.map(|commit| format!("The change itself is commit {}.", commit.short())),
        );
    }
    loop {
        // A commit moves HEAD, so each round looks at the repository anew.
        let workspace = Workspace::open(cx)?;
        let last = this.review(&workspace)?;
        if let Some(stop) = this.round(&workspace, &last, tests.as_mut())? {
            return Ok(Fixed { run: this.finish(stop), last });
        }
    }
}

impl FixRequest {
    fn of_change(&self) -> Request {
        let base = if let Subject::Change(base) = &self.subject { base.clone() } else { None };
        Request {
            options: self.options.clone(),
            ..Request::new(Input::WorkingTree { base }, Trigger::Fix)
        }
    }
}

fn is_degraded(report: &Report) -> bool {
    report.per_channel.values().any(|channel| matches!(channel.status, ChannelStatus::Failed(_)))
}

impl Loop<'_> {
    fn review_once(&mut self, workspace: &Workspace) -> Result<Reviewed> {
        let objections = std::mem::take(&mut self.objections);
        let reviewed = match &self.request.subject {
            Subject::Audit(audit) => audit::review(workspace, audit, &objections, self.progress)?,
            Subject::Change(_) => {
                let request = self.request.of_change();
                Prepared::new(workspace, &request)?
                    .objecting(&objections)
                    .review(&request.options, self.progress)?
            }
        };
        self.usage += reviewed.report.metadata.usage;
        Ok(reviewed)
    }

    fn review(&mut self, workspace: &Workspace) -> Result<Reviewed> {
        self.progress.on(Event::Stage(&format!("round {}: reviewing", self.rounds.len() + 1)));
        let mut reviewed = self.review_once(workspace)?;
        if is_degraded(&reviewed.report) {
            reviewed = self.review_once(workspace)?;
        }
        for finding in reviewed.report.open_findings() {
            if finding.attempts < crate::model::MAX_ATTEMPTS
                && self.history.takes_final_call(finding)
            {
                let declined =
                    self.history.declined.iter().rfind(|each| each.finding_key == finding.key());
                let reason = declined.map_or_else(
                    || redact("Two fixes have not satisfied you."),
                    |each| each.reason.clone(),
                );
                self.objections.push((finding.clone(), Objection { reason, is_final: true }));
            }
        }
        if self.objections.is_empty() { Ok(reviewed) } else { self.review_once(workspace) }
    }

    fn round(
        &mut self,
        workspace: &Workspace,
        last: &Reviewed,
        tests: Option<&mut Tests>,
    ) -> Result<Option<Stop>> {
        let report = &last.report;
        let fixed = self.history.closes(&std::mem::take(&mut self.handed), report);
        let mut failures_before = 0;
        let branch = workspace.branch()?;
        let others =
            if self.rounds.is_empty() { feedback::stored(workspace, branch) } else { Vec::new() };
        let is_clean = report.verdict == Verdict::Pass && others.is_empty();
        let mut test_prompt = None;
        if let Some(tests) = tests.filter(|_| is_clean) {
            let base = last.candidates[0].base.commit.as_ref();
            failures_before = self.tested.new.len().min(1);
            self.tested = tests.run(&workspace.repo, base, self.progress);
            test_prompt =
                Some(fixer::mend_tests(&tests.command, &self.tested.new, &self.tested.output))
                    .filter(|_| !self.tested.new.is_empty());
        }
        let found =
            report.open_findings().count() + others.len() + usize::from(test_prompt.is_some());
        if let Some(previous) = self.rounds.last_mut() {
            previous.fixed = (fixed + if test_prompt.is_none() { failures_before } else { 0 })
                .min(previous.found);
        }
        self.rounds.push(Round { found, ..Round::default() });

        if found == 0 {
            return Ok(Some(clean_stop(report)));
        }
        let for_tests =
            test_prompt.as_ref().and_then(|_| self.history.stop_for_tests(&self.tested.new));
        if let Some(stop) = self.history.stop(report, found).or(for_tests) {
            return Ok(Some(stop));
        }

        let findings: Vec<_> = report
            .open_findings()
            .filter(|finding| self.history.is_fixable(finding))
            .chain(&others)
            .collect();
        let prompt =
            test_prompt.unwrap_or_else(|| fixer::mend(&findings, self.request.spec.as_deref()));
        let (edits, closing) = self.edit(workspace, &prompt)?;
        let declined = fixer::declined(&closing, &findings);
        if edits.is_empty() && declined.is_empty() {
            let what = "the fixer changed nothing";
            return Ok(Some(match self.tested.new.first().filter(|_| findings.is_empty()) {
                Some(failure) => Stop::new(
                    StopReason::Stagnation,
                    format!("{what} for the failing tests: {failure}"),
                ),
                None => Stop::over(StopReason::Stagnation, what, &findings),
            }));
        }
        if !others.is_empty() {
            feedback::keep(workspace, branch, &[]);
        }
        let commit =
            self.commit(workspace, &edits, &message(self.rounds.len(), &findings, &declined))?;
        self.rounds.last_mut().into_iter().for_each(|round| round.commit.clone_from(&commit));
        self.hand_back(&findings, declined);
        let is_last = self.request.max_iterations.is_some_and(|most| self.rounds.len() >= most);
        Ok(is_last.then(|| {
            Stop::new(
                StopReason::MaxIterations,
                "the last fixes are applied, and no review has confirmed them",
            )
        }))
    }

    /// A decline goes back to the reviewer as a dispute.
    fn hand_back(&mut self, findings: &[&Finding], declined: Vec<Declined>) {
        self.history.hand_over(findings);
        self.handed = findings.iter().map(|finding| finding.key()).collect();
        for each in declined {
            let finding = findings
                .iter()
                .find(|finding| finding.key() == each.finding_key)
                .filter(|_| !each.asks_user);
            self.objections.extend(finding.map(|&finding| {
                (finding.clone(), Objection { reason: each.reason.clone(), is_final: false })
            }));
            self.history.declined.push(each);
        }
    }

    /// One call to the fixer. Returns what it changed, and what it said.
    fn edit(
        &mut self,
        workspace: &Workspace,
        prompt: &Redacted,
    ) -> Result<(BTreeMap<RepoPath, Edit>, Redacted)> {
        let (channel, launcher) = (fixer::choose(&self.config)?, workspace.launcher(&self.config));
        let (root, timeout) = (&workspace.repo.root, self.config.fix.timeout);
        self.trail.checkpoint()?;
        self.interrupts.hold();
        let (trail, interrupts) = (&mut self.trail, &self.interrupts);
        let on_tick = || {
            trail.heartbeat();
            if interrupts.is_pending() {
                let _ = trail.settle(None);
                interrupts.release();
            }
        };
        let source = format!("{} (fixing)", channel.name);
        let edit = while_waiting(self.progress, &source, on_tick, || {
            launcher.edit(&channel, prompt, root, timeout)
        });
        let edits = self.trail.settle(None);
        self.interrupts.release();
        self.usage += edit.usage;
        workspace.cache.spend(&edit.usage);
        let closing = edit.result.map_err(|failure| {
            let undo = if self.trail.changed().is_empty() {
                ""
            } else {
                "; `mmr-hooks fix --undo` takes back its edits so far"
            };
            Error::new(
                format!("the fixer {} failed ({}): {}", channel.name, failure.kind, failure.error),
                format!("{}{undo}", failure.recovery),
            )
        })?;
        Ok((edits?, closing))
    }

    fn commit(
        &mut self,
        workspace: &Workspace,
        edits: &BTreeMap<RepoPath, Edit>,
        message: &str,
    ) -> Result<Option<crate::model::ObjectId>> {
        if !self.request.commit {
            return Ok(None);
        }
        let committed = commit::commit(&workspace.repo, &mut self.trail, edits, message)?;
        if !committed.left.is_empty() {
            self.notes.push(format!(
                "Not committed, since the fix is bound up with your uncommitted work: {}",
                listed(&committed.left, 10)
            ));
        }
        Ok(committed.commit)
    }

    fn finish(mut self, stop: Stop) -> FixRun {
        self.trail.tidy();
        self.notes.extend(self.tested.note.take());
        self.notes.dedup();
        let mut declined = self.history.declined.clone();
        declined.reverse();
        let mut named = std::collections::HashSet::new();
        declined.retain(|each| named.insert(each.finding_key));
        FixRun {
            unconfirmed: self.handed.iter().filter(|key| !named.contains(key)).copied().collect(),
            stop_reason: stop.reason,
            stopped_because: stop.because,
            caused_by: stop.keys,
            rounds: self.rounds,
            declined,
            changed_files: self.trail.changed(),
            test_failures: self.tested.new,
            review_criteria: criteria::recurring(self.history.seen.values()),
            notes: self.notes,
            usage: self.usage,
        }
    }
}

/// With nothing left to fix, only a pass by the full panel is convergence.
fn clean_stop(report: &Report) -> Stop {
    match (report.verdict, report.open_decisions().next()) {
        (Verdict::Pass, _) => {
            Stop::new(StopReason::Converged, "the full panel finds nothing that blocks")
        }
        (_, Some(decision)) => Stop::new(StopReason::NeedsUserDecision, &decision.message),
        (_, None) => Stop::new(
            StopReason::NeedsUserDecision,
            format!("nothing is open, but {}", report.summary),
        ),
    }
}

fn message(round: usize, findings: &[&Finding], declined: &[Declined]) -> String {
    let flat = |text: &str| crate::report::text::line(text);
    let entry = |finding: &&Finding| {
        let (claim, sources) = (finding.claim(), finding.merged.sources.join(", "));
        let what = format!(
            "{} {}: {} ({sources})",
            claim.severity,
            claim.location,
            flat(&claim.description)
        );
        match declined.iter().find(|each| each.finding_key == finding.key()) {
            Some(each) => format!("Declined {what}\n  Because: {}\n", flat(&each.reason)),
            None => format!("Fixed {what}\n"),
        }
    };
    if findings.is_empty() {
        return format!("Fix failing tests (round {round})\n");
    }
    format!(
        "Address review findings (round {round})\n\n{}",
        findings.iter().map(entry).collect::<String>()
    )
}
