//! When the loop ends, and why. Pure.

use std::collections::{BTreeMap, HashMap, HashSet};

use crate::model::{
    Check, Declined, Finding, FindingKey, MAX_ATTEMPTS, Redacted, Report, Standing,
};
use crate::model::{StopReason, listed};

/// Rounds in a row that may go by without fewer open findings than ever before.
const PATIENCE: usize = 10;

#[derive(Debug)]
pub struct Stop {
    pub reason: StopReason,
    pub because: String,
    pub keys: Vec<FindingKey>,
}

impl Stop {
    pub fn new(reason: StopReason, because: impl Into<String>) -> Self {
        Self { reason, because: because.into(), keys: Vec::new() }
    }

    pub fn over(reason: StopReason, what: &str, findings: &[&Finding]) -> Self {
        let name = |each: &&Finding| {
            format!(
                "{} {} ({})",
                each.key().0.short(),
                each.claim().location,
                each.claim().description
            )
        };
        let keys = findings.iter().map(|finding| finding.key()).collect();
        Self { reason, because: format!("{what}: {}", listed(findings.iter().map(name), 3)), keys }
    }

    fn if_any(reason: StopReason, what: &str, findings: Vec<&Finding>) -> Option<Self> {
        (!findings.is_empty()).then(|| Self::over(reason, what, &findings))
    }
}

#[derive(Debug, Default)]
pub struct History {
    /// Every finding that has been open, as it last was.
    pub seen: BTreeMap<FindingKey, Finding>,
    /// Those that a fix closed.
    closed: HashSet<FindingKey>,
    handed_over: HashMap<FindingKey, u32>,
    pub declined: Vec<Declined>,
    /// Those on which the reviewer has made its final call, and how often each was declined by then.
    final_calls: HashMap<FindingKey, usize>,
    test_failures: Vec<Vec<Redacted>>,
    fewest: Option<usize>,
    rounds_since_fewest: usize,
}

fn is_from(finding: &Finding, check: Check) -> bool {
    finding.merged.sources == [check.source()]
}

impl History {
    /// Takes in a review. Returns how many of the findings last handed over are gone.
    pub fn closes(&mut self, handed: &[FindingKey], report: &Report) -> usize {
        let open: HashSet<_> = report.open_findings().map(Finding::key).collect();
        let gone: Vec<_> = handed
            .iter()
            .filter(|key| !open.contains(key) && self.declines(**key) == 0)
            .copied()
            .collect();
        // A finding that drops out only because its file went unread has not been closed.
        let is_read = report.count_files(crate::model::FileStatus::Unread) == 0;
        self.closed.extend(gone.iter().filter(|_| is_read));
        self.seen.extend(report.open_findings().map(|finding| (finding.key(), finding.clone())));
        if is_read { gone.len() } else { 0 }
    }

    pub fn hand_over(&mut self, findings: &[&Finding]) {
        findings
            .iter()
            .for_each(|finding| *self.handed_over.entry(finding.key()).or_default() += 1);
    }

    fn declines(&self, key: FindingKey) -> usize {
        self.declined.iter().filter(|each| each.finding_key == key).count()
    }

    /// Whether two tries have failed on it, and its reviewer has yet to make a final call.
    pub fn takes_final_call(&mut self, finding: &Finding) -> bool {
        let (key, declines) = (finding.key(), self.declines(finding.key()));
        let is_due = self.is_fixable(finding)
            && !finding.threads.is_empty()
            && self.handed_over.get(&key).is_some_and(|&tries| tries >= 2);
        is_due
            && !self.final_calls.contains_key(&key)
            && self.final_calls.insert(key, declines).is_none()
    }

    /// The fixer cannot `git add`, and cannot overrule a final call or answer for the user.
    pub fn is_fixable(&self, finding: &Finding) -> bool {
        let key = finding.key();
        finding.standing == Standing::Blocking
            && !is_from(finding, Check::ForgottenFile)
            && !self.declined.iter().any(|each| each.finding_key == key && each.asks_user)
            && self.final_calls.get(&key).is_none_or(|&by_then| self.declines(key) == by_then)
    }

    /// The stop that the open findings call for, if any. `count` takes in the tests' failures.
    pub fn stop(&mut self, report: &Report, count: usize) -> Option<Stop> {
        let with = |is: &dyn Fn(&Finding) -> bool| {
            report.open_findings().filter(|each| is(each)).collect::<Vec<_>>()
        };
        let has_outlived = |each: &Finding| {
            let tries = self.handed_over.get(&each.key()).copied().unwrap_or(0);
            each.attempts >= MAX_ATTEMPTS
                || (tries.saturating_sub(self.declines(each.key()) as u32) >= MAX_ATTEMPTS)
        };
        let is_stuck =
            !with(&|_| true).is_empty() && with(&|each| self.is_fixable(each)).is_empty();
        let stop = Stop::if_any(
            StopReason::Oscillation,
            "a finding that was closed has come back",
            with(&|each| self.closed.contains(&each.key())),
        )
        .or_else(|| {
            Stop::if_any(
                StopReason::Stagnation,
                "a finding has outlived three fixes",
                with(&has_outlived),
            )
        })
        .or_else(|| {
            let what = "a fixer would read a secret, so take that out yourself first";
            Stop::if_any(
                StopReason::NeedsUserDecision,
                what,
                with(&|each| is_from(each, Check::Secret)),
            )
        })
        .or_else(|| {
            Stop::if_any(
                StopReason::NeedsUserDecision,
                "what is left is not the fixer's to settle",
                with(&|_| is_stuck),
            )
        });

        let is_progress = self.fewest.is_none_or(|fewest| count < fewest);
        self.fewest = if is_progress { Some(count) } else { self.fewest };
        self.rounds_since_fewest = if is_progress { 0 } else { self.rounds_since_fewest + 1 };
        stop.or_else(|| {
            let what = "ten rounds have gone by without fewer open findings";
            (self.rounds_since_fewest >= PATIENCE)
                .then(|| Stop::over(StopReason::Stagnation, what, &with(&|_| true)))
        })
    }

    pub fn stop_for_tests(&mut self, failures: &[Redacted]) -> Option<Stop> {
        self.test_failures.push(failures.to_vec());
        let times = |failure: &&Redacted| {
            self.test_failures.iter().filter(|run| run.contains(failure)).count()
        };
        let stuck = failures
            .iter()
            .filter(|failure| !failure.starts_with("exit status") || failures.len() == 1)
            .find(|failure| times(failure) > MAX_ATTEMPTS as usize)?;
        Some(Stop::new(
            StopReason::Stagnation,
            format!("a test failure has outlived three fixes: {stuck}"),
        ))
    }
}
