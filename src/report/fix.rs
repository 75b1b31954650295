//! The closing report of a fix run.

use super::{markdown, text};
use crate::model::{FixRun, Report, Step, StopReason, counted, listed};

/// What happened, a sentence a line.
pub fn story(run: &FixRun) -> Vec<String> {
    let mut lines = vec![format!("Stopped on {}: {}", run.stop_reason, run.stopped_because)];
    if !run.unconfirmed.is_empty() {
        let keys = listed(run.unconfirmed.iter().map(|key| key.0.short()), 10);
        lines.push(format!("Applied but unconfirmed, since no review followed: {keys}"));
    }
    if !run.changed_files.is_empty() {
        lines.push(format!(
            "Changed {}: {}",
            counted(run.changed_files.len(), "file"),
            listed(&run.changed_files, 10)
        ));
    }
    for each in &run.declined {
        let verb = if each.asks_user { "asks you about" } else { "declined" };
        lines.push(format!(
            "The fixer {verb} {} {}: {}",
            each.finding_key.0.short(),
            each.location,
            each.reason
        ));
    }
    lines.extend(
        run.test_failures.iter().take(10).map(|failure| format!("New test failure: {failure}")),
    );
    lines.extend(run.notes.iter().cloned());
    lines
}

fn rounds(run: &FixRun) -> impl Iterator<Item = String> {
    (1..).zip(&run.rounds).map(|(number, round)| {
        let commit = round
            .commit
            .as_ref()
            .map(|commit| format!(", commit {}", commit.short()))
            .unwrap_or_default();
        format!("Round {number}: {} found, {} fixed{commit}", round.found, round.fixed)
    })
}

/// As YAML. A JSON string is a YAML one too, whatever it holds.
fn criteria(run: &FixRun) -> String {
    let lines: String = run
        .review_criteria
        .iter()
        .map(|rule| format!("  - {}\n", serde_json::json!(text::line(rule))))
        .collect();
    if lines.is_empty() { lines } else { format!("review_criteria:\n{lines}") }
}

pub fn terminal(run: &FixRun, last: &Report) -> String {
    let mut out = text::findings(last);
    out.extend(rounds(run).chain(story(run)).map(|line| text::line(&line) + "\n"));
    if !run.review_criteria.is_empty() {
        out += &format!(
            "These kinds of defect came up more than once. For .mmr.yaml:\n{}",
            criteria(run)
        );
    }
    out += &format!(
        "mmr-hooks fix: {} after {} · {}\n",
        run.stop_reason,
        counted(run.rounds.len(), "round"),
        super::spent(&run.usage)
    );
    let mut steps = match run.stop_reason {
        StopReason::Converged => Vec::new(),
        StopReason::MaxIterations => {
            vec![Step::new("to confirm the last fixes and go on", "mmr-hooks fix")]
        }
        _ if last.next.is_empty() => vec![Step::new("settle that, then go on", "mmr-hooks fix")],
        _ => last.next.clone(),
    };
    steps.extend(
        (!run.changed_files.is_empty())
            .then(|| Step::new("to take the fixer's edits back", "mmr-hooks fix --undo")),
    );
    out + &text::steps(&steps)
}

pub fn as_markdown(run: &FixRun, last: &Report) -> String {
    let criteria: String = criteria(run).lines().map(|line| format!("    {line}\n")).collect();
    let criteria = if criteria.is_empty() {
        criteria
    } else {
        format!("### Recurring kinds of defect\n\n{criteria}\n")
    };
    let (rounds, story) =
        (markdown::list("Rounds", rounds(run)), markdown::list("Outcome", story(run).into_iter()));
    format!(
        "## mmr-hooks fix: {}\n\n{rounds}{story}{criteria}{}",
        run.stop_reason,
        markdown::review(last)
    )
}
