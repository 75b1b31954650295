//! The way out of each stop, and the one-line summary.

use crate::model::{Finding, Origin, RepoPath, Report, Standing, Step, Trigger, Verdict, counted};

/// Makes git ignore an untracked file or directory in this clone.
pub fn exclude(path: &RepoPath) -> Step {
    let mut pattern = "/".to_owned();
    for c in path.to_str_lossy().chars() {
        pattern.extend("\\*?[ ".contains(c).then_some('\\').into_iter().chain([c]));
    }
    let pattern = RepoPath::new(pattern).for_shell();
    let command =
        format!("printf '%s\\n' {pattern} >> \"$(git rev-parse --git-path info/exclude)\"");
    Step::new(format!("if untracked {path} is not part of the work, exclude it"), command)
}

pub fn summary(report: &Report) -> String {
    let count = |wanted: fn(Standing) -> bool| {
        report.reconciled_findings.iter().filter(|f| wanted(f.standing)).count()
    };
    let advisory = Some(report.advisory_count)
        .filter(|&count| count > 0)
        .map(|count| format!("{count} advisory"));
    let main = match report.verdict {
        Verdict::Blocked => {
            format!("{} to fix", counted(count(|s| s == Standing::Blocking), "finding"))
        }
        Verdict::NeedsUserDecision => {
            format!("{} for you", counted(report.open_decisions().count(), "decision"))
        }
        _ if report.is_empty() => "nothing to review".to_owned(),
        Verdict::Pass => "nothing blocks".to_owned(),
        Verdict::DegradedPass if !report.decisions.is_empty() => "you accepted it".to_owned(),
        Verdict::DegradedPass if report.per_channel.is_empty() => {
            "only the built-in checks ran".to_owned()
        }
        Verdict::DegradedPass => "not every reviewer reported".to_owned(),
    };
    [Some(main), advisory].into_iter().flatten().collect::<Vec<_>>().join(", ")
}

/// An agent is told what to fix or to ask its user, and never how to go round the gate.
pub fn next_steps(report: &Report, for_agent: bool) -> Vec<Step> {
    let trigger = report.metadata.trigger;
    let again = match trigger {
        Trigger::Commit => "stage the fix and commit again",
        Trigger::Push => "commit the fix and push again",
        Trigger::PullRequest => "push the fix and review again",
        Trigger::Audit => "audit again",
        Trigger::Background | Trigger::Review | Trigger::Fix => "review again",
    };
    let mut steps = Vec::new();
    let blockers: Vec<_> =
        report.reconciled_findings.iter().filter(|f| f.standing == Standing::Blocking).collect();
    // With one finding, the command can be pasted as it is.
    let key = |findings: &[&Finding]| {
        if let [only] = findings { only.key().0.short() } else { "KEY".to_owned() }
    };
    let open: Vec<_> = report.open_findings().collect();
    let by_models: Vec<_> =
        open.iter().copied().filter(|finding| !finding.threads.is_empty()).collect();
    if !blockers.is_empty() {
        steps.push(Step::new(format!("fix what is reported above, then {again}"), ""));
        if !for_agent && !by_models.is_empty() && trigger != Trigger::Fix {
            steps.push(Step::new(
                "or have a model fix it",
                if trigger == Trigger::Audit { "mmr-hooks fix --audit" } else { "mmr-hooks fix" },
            ));
        }
    } else if for_agent && !report.verdict.passes() {
        steps.push(Step::new("stop, and ask your user to decide; these are their choices", ""));
    }
    steps.extend(report.open_decisions().flat_map(|decision| decision.next.clone()));

    let untracked = open.iter().filter(|finding| finding.origin == Origin::Untracked);
    steps.extend(
        untracked.filter_map(|finding| finding.claim().location.path.as_ref()).take(3).map(exclude),
    );
    if !by_models.is_empty() {
        steps.push(Step::new(
            "if a finding is wrong, say why",
            format!("mmr-hooks dispute {} --reason \"...\"", key(&by_models)),
        ));
    }
    if !open.is_empty() {
        let purpose = if for_agent && !blockers.is_empty() {
            "only if your user chooses to live with it"
        } else {
            "to live with a finding"
        };
        steps.push(Step::new(purpose, format!("mmr-hooks ack {} --reason \"...\"", key(&open))));
    }
    if report.verdict == Verdict::NeedsUserDecision {
        steps.push(Step::new("to go ahead as it is", "mmr-hooks accept --reason \"...\""));
    }
    if !for_agent
        && !report.verdict.passes()
        && matches!(trigger, Trigger::Commit | Trigger::Push)
        && by_models.len() == open.len()
    {
        steps.push(Step::new(
            "in an emergency, logged",
            format!("MMR_BYPASS=\"why\" git {trigger}"),
        ));
    }
    let mut seen = std::collections::HashSet::new();
    steps.retain(|step| seen.insert((step.purpose.clone(), step.command.clone())));
    steps
}

/// Makes one report of two stages of a review.
pub fn join_reports(report: &mut Report, other: Report, cx: &crate::context::Context) {
    let findings = &mut report.reconciled_findings;
    let new = other
        .reconciled_findings
        .into_iter()
        .filter(|new| findings.iter().all(|old| old.key() != new.key()));
    findings.extend(new.collect::<Vec<_>>());
    findings.sort_by_key(|finding| (finding.standing, finding.claim().severity));
    (1..)
        .zip(findings.iter_mut())
        .for_each(|(number, finding)| finding.id = format!("F-{number:03}"));
    report.advisory_count =
        findings.iter().filter(|finding| finding.standing == Standing::Advisory).count();
    report.resolved_findings.extend(other.resolved_findings);
    report.decisions.extend(
        other
            .decisions
            .into_iter()
            .filter(|new| !report.decisions.contains(new))
            .collect::<Vec<_>>(),
    );
    report.per_channel.extend(other.per_channel);
    report.metadata.usage += other.metadata.usage;
    report.verdict = report.verdict.max(other.verdict);
    report.approved = report.verdict.passes();
    report.summary = summary(report);
    report.next = next_steps(report, cx.inside_agent());
}
