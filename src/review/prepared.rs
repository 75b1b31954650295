//! Candidates with the config that applies to them, ready to be reviewed.

use std::collections::HashMap;
use std::time::Instant;

use jiff::Timestamp;

use super::absorb::Hearing;
use super::acks::Acks;
use super::judge::Rules;
use super::outcome::{Outcome, seconds};
use super::panel::Panel;
use super::plan::Attempt;
use super::question::{Objection, Part, Question};
use super::run::{Asking, Run, Tally};
use super::scene::{Scene, Texts};
use super::trust::InForce;
use super::{Effort, Options, Progress, Request, Workspace, advice};
use crate::candidate::{Builder, Input, Site, redacted_text};
use crate::checks::redact;
use crate::config::{Config, LocalChanges, LoneFindings};
use crate::error::{Error, Result};
use crate::git::{self, Objects};
use crate::model::{
    Candidate, ChannelReport, ChannelStatus, Claim, Decision, DecisionKind, Digest,
};
use crate::model::{
    FindingKey, LineKind, Memory, Metadata, Patch, Redacted, Reply, RepoPath, Report,
};
use crate::model::{Standing, Step, Trigger, Usage};
use crate::store::{GatedPushes, Running};

pub struct Prepared<'w> {
    workspace: &'w Workspace,
    /// What is delivered and then, for a hook, the checkout's own changes.
    pub candidates: Vec<Candidate>,
    /// The delivered tree, where there is one.
    pub tree: Option<crate::model::ObjectId>,
    in_force: InForce,
    trigger: Trigger,
    job_id: String,
    began: Instant,
    /// The author's objections, by thread.
    objections: HashMap<FindingKey, Objection>,
    /// Findings from reviewers that are not ours, by source.
    pub(super) outside: Vec<(String, Vec<Claim>)>,
}

#[derive(Debug)]
pub struct Reviewed {
    pub report: Report,
    pub candidates: Vec<Candidate>,
    /// With [`Effort::Recall`], the calls that a real review would begin with.
    pub planned: Vec<Planned>,
}

#[derive(Debug, serde::Serialize)]
pub struct Planned {
    pub reviewer: String,
    pub whole: Vec<RepoPath>,
    pub delta: Vec<RepoPath>,
    pub context: Vec<RepoPath>,
    pub bytes: usize,
    pub prompt: Redacted,
}

impl<'w> Prepared<'w> {
    pub fn new(workspace: &'w Workspace, request: &Request) -> Result<Self> {
        let (began, repo) = (Instant::now(), &workspace.repo);
        // Its scratch objects are gone before any reviewer starts, however the review ends.
        let objects = Objects::open(repo)?;
        let locate = |site: &Site| {
            let delivery = site.locate(&request.input)?;
            Ok((delivery.base.clone(), delivery.tree().cloned(), delivery.is_checkout, delivery))
        };
        let (mut in_force, site, delivery) =
            InForce::settle(workspace, &objects, &request.options.trusting, locate)?;
        let config = &mut in_force.config;
        config.review.max_bytes = request.options.max_bytes.unwrap_or(config.review.max_bytes);

        let is_hook =
            matches!(request.trigger, Trigger::Commit | Trigger::Push | Trigger::Background);
        let local = match request.input {
            _ if !delivery.is_checkout || repo.is_bare => None,
            Input::Push(..) => Some(workspace.local_changes()?),
            Input::Staged | Input::Committed | Input::Range { .. } | Input::Pull { .. } => {
                Some(git::LocalChanges {
                    staged: matches!(request.input, Input::Staged),
                    modified: Vec::new(),
                    untracked: repo.untracked()?,
                })
            }
            Input::WorkingTree { .. } | Input::Diff(_) | Input::Everything => None,
        };
        let untracked = local.iter().flat_map(|local| local.untracked.iter().cloned()).collect();
        let is_read = |patch| workspace.cache.is_read(patch);
        let mut builder = Builder::new(&site, &delivery, &request.paths, &config.review, &is_read)?;
        let mut candidates = vec![builder.delivered(&untracked)?];
        let has_more = |local: &git::LocalChanges| {
            !local.untracked.is_empty()
                || (request.trigger == Trigger::Push
                    && (local.staged || !local.modified.is_empty()))
        };
        if let Some(local) = local.filter(|local| {
            is_hook && config.hooks.local_changes != LocalChanges::Skip && has_more(local)
        }) {
            let gates = config.hooks.local_changes == LocalChanges::Gate;
            candidates
                .extend(builder.local(local)?.map(|candidate| Candidate { gates, ..candidate }));
        }
        Ok(Self {
            began,
            tree: delivery.tree().cloned(),
            ..Self::of(workspace, candidates, in_force, request.trigger)
        })
    }

    /// An earlier review's candidates, with the options that it had.
    pub fn again(workspace: &'w Workspace, report: &Report) -> Result<(Self, Options)> {
        let gone = || {
            Error::new(
                format!("review {} is no longer in the cache", report.job_id),
                "run `mmr-hooks review`",
            )
        };
        let candidates = workspace
            .cache
            .run_candidates(&report.job_id)
            .filter(|all| !all.is_empty())
            .ok_or_else(gone)?;
        let mut options: Options =
            workspace.cache.note(&options_key(&report.job_id)).unwrap_or_default();
        (options.effort, options.fresh, options.first) = (Effort::Ask, false, None);
        let objects = Objects::open(&workspace.repo)?;
        let is_checkout = workspace.branch()? == report.metadata.branch;
        let in_force = InForce::new(
            workspace,
            &objects,
            &options.trusting,
            &candidates[0].base,
            None,
            is_checkout,
        )?;
        Ok((
            Self {
                job_id: report.job_id.clone(),
                ..Self::of(workspace, candidates, in_force, report.metadata.trigger)
            },
            options,
        ))
    }

    fn of(
        workspace: &'w Workspace,
        candidates: Vec<Candidate>,
        in_force: InForce,
        trigger: Trigger,
    ) -> Self {
        let job_id = Digest::of([format!("{} {}", Timestamp::now(), std::process::id())]).short();
        Self {
            workspace,
            candidates,
            tree: None,
            in_force,
            trigger,
            job_id,
            began: Instant::now(),
            objections: HashMap::new(),
            outside: Vec::new(),
        }
    }

    /// Has each finding's reviewers hear the reason against it.
    pub fn objecting(mut self, objections: &[(crate::model::Finding, Objection)]) -> Self {
        for (finding, objection) in objections {
            self.objections
                .extend(finding.threads.iter().map(|&thread| (thread, objection.clone())));
        }
        self
    }

    /// Other candidates, under the same config.
    pub fn with_candidates(&self, candidates: Vec<Candidate>) -> Self {
        Self::of(self.workspace, candidates, self.in_force.clone(), self.trigger)
    }

    pub fn config(&self) -> &Config {
        &self.in_force.config
    }

    pub fn review(self, options: &Options, progress: &mut dyn Progress) -> Result<Reviewed> {
        let mut options = options.clone();
        let mut passed = None;
        if let Some(brief) = options.first.take() {
            let first = Options { brief: Some(brief), ..options.clone() };
            let (report, planned) = self.report(&first, progress)?;
            if !report.verdict.passes() {
                return Ok(self.finish(report, planned, &first));
            }
            passed = Some(report);
        }
        let (mut report, planned) = self.report(&options, progress)?;
        if let Some(first) = passed {
            advice::join_reports(&mut report, first, &self.workspace.cx);
        }
        Ok(self.finish(report, planned, &options))
    }

    fn finish(self, mut report: Report, planned: Vec<Planned>, options: &Options) -> Reviewed {
        let workspace = self.workspace;
        let is_kept = options.effort != Effort::Recall || !self.outside.is_empty();
        if is_kept {
            let shown = self.trigger != Trigger::Background;
            workspace.cache.keep_run(&report, &self.candidates, shown);
            if !matches!(self.trigger, Trigger::Commit | Trigger::Push | Trigger::Background) {
                workspace.cache.set_note(&options_key(&report.job_id), options);
            }
            if shown {
                workspace.set_last_run(&report);
            }
            if workspace.cache.prune() {
                GatedPushes::new(&workspace.repo.state_dir()).prune();
            }
        }
        report.warnings.extend(workspace.cache.take_warning());
        Reviewed { report, candidates: self.candidates, planned }
    }

    fn report(
        &self,
        options: &Options,
        progress: &mut dyn Progress,
    ) -> Result<(Report, Vec<Planned>)> {
        let (workspace, config) = (self.workspace, self.config());
        let delivered = &self.candidates[0];
        let only_checks = options.effort == Effort::Checks
            || (config.review.checks_only && options.channels.is_empty());
        let engine =
            config.review.engine.as_ref().filter(|_| !only_checks && options.channels.is_empty());
        let panel = if only_checks || engine.is_some() {
            Panel::default()
        } else {
            Panel::new(config, options, delivered.content_id())?
        };
        let texts = Blobs(Objects::open(&workspace.repo)?);
        let acks =
            Acks::new(workspace, &texts.0, self.in_force.trusted.as_ref(), &options.trusting);
        let rules = Rules {
            threshold: options.threshold.unwrap_or(config.threshold),
            // With one model every finding is lone, and advice alone would let everything through.
            lone: if panel.models().len() < 2 {
                LoneFindings::Block
            } else {
                config.review.lone_findings
            },
            floor: if only_checks { 0 } else { config.floor },
            max_bytes: options.max_bytes.unwrap_or(config.review.max_bytes),
            apply_acks: &|findings| acks.apply(findings),
            accepted: workspace.journal().accepted(),
        };
        let scenes: Vec<_> =
            self.candidates.iter().map(|candidate| Scene::new(candidate, &texts)).collect();
        let attempt = Attempt { objections: self.objections.clone(), ..Attempt::default() };
        let (candidates, memory, tally) =
            (&self.candidates[..], Memory::default(), Tally::default());
        let mut run = Run {
            workspace,
            candidates,
            scenes: &scenes,
            panel: &panel,
            rules: &rules,
            memory,
            attempt,
            tally,
        };
        run.recall();
        if options.fresh {
            run.memory.readings.clear();
        }
        self.hear_outsiders(&mut run);

        let entry = Running {
            job_id: self.job_id.clone(),
            pid: std::process::id(),
            branch: delivered.branch.clone(),
            trigger: self.trigger,
            started: Timestamp::now(),
            patches: Vec::new(),
        };
        let launcher = workspace.launcher(config);
        let may_join = !options.fresh;
        let asking =
            Asking { launcher: &launcher, slots: config.review.slots, entry, may_join, progress };
        let past_cap = self.past_round_cap(options);
        let effort = if past_cap.is_some() { Effort::Recall } else { options.effort };
        let mut planned = Vec::new();
        let mut outcome = match engine {
            Some(engine) => run.by_engine(engine, effort, options.fresh, asking),
            None if effort == Effort::Recall => {
                planned =
                    run.next_questions().iter().map(|question| describe(question, &run)).collect();
                run.outcome()
            }
            None => {
                run.ask(asking);
                run.outcome()
            }
        };
        if let Some(decision) = past_cap {
            outcome
                .findings
                .iter_mut()
                .for_each(|finding| finding.standing = finding.standing.max(Standing::NeedsUser));
            outcome.decisions.insert(0, decision);
        }
        for candidate in &self.candidates {
            outcome.add(
                candidate,
                Vec::new(),
                self.in_force.decisions(workspace, &options.trusting, candidate),
            );
        }
        outcome.tidy(&rules.accepted);
        Ok((self.write_up(outcome, &rules, options), planned))
    }

    fn past_round_cap(&self, options: &Options) -> Option<Decision> {
        let (round, most) =
            (options.round?, options.max_rounds.or(self.config().max_rounds).unwrap_or(5));
        (round > most).then(|| Decision {
            kind: DecisionKind::Attempts,
            message: format!(
                "max_rounds_exceeded: round {round} is past the cap of {most}, so nobody was asked"
            ),
            next: vec![Step::new(
                "to go on, raise the cap",
                format!("mmr-hooks review --max-rounds {round}"),
            )],
            keys: vec![Digest::of([format!("round {round} of {}", self.job_id)])],
            accepted: false,
        })
    }

    /// An outside reviewer adds findings. It never counts toward the floor: nobody saw it read.
    fn hear_outsiders(&self, run: &mut Run) {
        let scene = &run.scenes[0];
        for (source, findings) in &self.outside {
            let parts = scene
                .readable
                .iter()
                .map(|&file| Part::new(file, scene.patch(file).whole()))
                .collect();
            let mut known = run.planner(0).threads();
            known.retain(|thread| thread.last.source == *source);
            let question =
                Question { scene: 0, reader: 0, limit: 0, parts, context: Vec::new(), known };
            let hearing = Hearing {
                scene,
                memory: &run.memory,
                question: &question,
                source,
                model: source,
                can_be_checked: false,
            };
            let opinions =
                hearing.opinions(Reply { findings: findings.clone(), answers: Vec::new() });
            self.workspace.cache.keep_reply(&[], &[], &opinions);
            run.memory.learn(Vec::new(), opinions);
        }
    }

    fn write_up(&self, mut outcome: Outcome, rules: &Rules, options: &Options) -> Report {
        for (source, _) in &self.outside {
            let (status, usage) = (ChannelStatus::Completed, Usage::default());
            let report = ChannelReport {
                status,
                error: None,
                recovery: None,
                usage,
                elapsed: "0.0s".into(),
                findings: Vec::new(),
            };
            outcome.channels.entry(source.clone()).or_insert(report);
        }
        for member in outcome.findings.iter().flat_map(|finding| &finding.merged.members) {
            outcome
                .channels
                .entry(member.source.clone())
                .and_modify(|channel| channel.findings.push(member.claim.clone()));
        }
        let mut usage = Usage::default();
        outcome.channels.values().for_each(|channel| usage += channel.usage);
        let completed = outcome
            .channels
            .values()
            .filter(|channel| channel.status == ChannelStatus::Completed)
            .count();
        let (verdict, delivered) = (outcome.verdict(), &self.candidates[0]);
        let mut report = Report {
            job_id: self.job_id.clone(),
            verdict,
            approved: verdict.passes(),
            summary: String::new(),
            fix_threshold: rules.threshold,
            advisory_count: outcome
                .findings
                .iter()
                .filter(|finding| finding.standing == Standing::Advisory)
                .count(),
            metadata: Metadata {
                channels_dispatched: outcome.channels.len(),
                channels_completed: completed,
                channels_partial: outcome.channels.len() - completed,
                total_elapsed: seconds(self.began.elapsed()),
                time: Timestamp::now(),
                trigger: self.trigger,
                branch: delivered.branch.clone(),
                base: delivered.base.label.clone(),
                content: delivered.content_id(),
                floor: rules.floor,
                usage,
                session_id: options.session.clone(),
                round: options.round,
            },
            per_channel: outcome.channels,
            files: outcome.files,
            reconciled_findings: outcome.findings,
            resolved_findings: outcome.resolved,
            decisions: outcome.decisions,
            next: Vec::new(),
            warnings: self
                .config()
                .warnings
                .iter()
                .cloned()
                .chain(self.workspace.journal().warning())
                .collect(),
        };
        report.summary = advice::summary(&report);
        report.next = advice::next_steps(&report, self.workspace.cx.inside_agent());
        report
    }
}

fn options_key(job_id: &str) -> String {
    format!("options of {job_id}")
}

fn describe(question: &Question, run: &Run) -> Planned {
    let (scene, reader) = (&run.scenes[question.scene], &run.panel.readers[question.reader]);
    let path = |file: usize| scene.patch(file).path().clone();
    let paths = |delta: bool| {
        question
            .parts
            .iter()
            .filter(|part| part.delta().is_some() == delta)
            .map(|part| path(part.file))
            .collect()
    };
    let prompt = super::prompt::prompt(question, scene, run.panel, reader);
    Planned {
        reviewer: reader.source.clone(),
        whole: paths(false),
        delta: paths(true),
        context: question.context.iter().map(|(file, _)| path(*file)).collect(),
        bytes: prompt.len(),
        prompt,
    }
}

/// What cannot be read here only costs a delta or a looked-up quote, so no failure is an error.
struct Blobs<'r>(Objects<'r>);

impl Texts for Blobs<'_> {
    fn before(&self, patch: &Patch) -> Option<Redacted> {
        if patch.change.old.is_none() {
            return Some(redact(""));
        }
        let text = redacted_text(&self.0, patch.change.old_blob()?).ok()??;
        // For a file in LFS, the blob is not the text that the patch was made from.
        let lines: Vec<_> = text.split_inclusive('\n').collect();
        let mut old = patch.lines.iter().filter(|line| line.kind != LineKind::Added);
        let fits = old.all(|line| lines.get(line.old as usize - 1) == Some(&line.text.as_str()));
        fits.then_some(text)
    }

    fn unchanged(&self, candidate: &Candidate, path: &RepoPath) -> Option<Redacted> {
        let base = candidate.base.commit.as_ref().or(candidate.base.trusted.as_ref())?;
        let bytes = self.0.read(base, path).ok()??;
        Some(redact(&String::from_utf8_lossy(&bytes)))
    }
}
