//! A review, a fix run or an audit as one self-contained page. The template escapes all text.

use std::collections::HashSet;

use askama::Template;

use super::{inert, wording};
use crate::model::{Candidate, FileStatus, Finding, FixRun, LineKind, Patch, Report, Trigger};

/// An audit's page shows only this many lines on each side of a finding.
const AROUND: usize = 6;

#[derive(Template)]
#[template(path = "page.html", config = "src/report/askama.toml")]
struct Page<'a> {
    report: &'a Report,
    title: String,
    facts: Vec<String>,
    rounds: Vec<Bar>,
    notes: Vec<String>,
    /// Every source, as the columns of the table of who agreed.
    sources: Vec<String>,
    cards: Vec<Card>,
    files: Vec<Diff>,
    /// The cards that have no line in the diff.
    elsewhere: Vec<usize>,
    unread: Vec<(String, String)>,
}

struct Bar {
    found: usize,
    fixed: usize,
    /// Percent of the tallest.
    heights: (usize, usize),
}

struct Card {
    key: String,
    severity: String,
    gates: bool,
    place: String,
    description: String,
    state: String,
    details: Vec<(String, String)>,
    sources: Vec<String>,
}

struct Diff {
    name: String,
    rows: Vec<Row>,
    has_findings: bool,
}

#[derive(Default)]
struct Row {
    class: &'static str,
    old: String,
    new: String,
    text: String,
    cards: Vec<usize>,
}

fn card(finding: &Finding) -> Card {
    let claim = finding.claim();
    let mut details = wording::details(finding);
    if finding.excerpt.is_none() && !claim.evidence.is_empty() {
        details.insert(0, ("evidence".to_owned(), claim.evidence.to_string()));
    }
    details.push(("owner".to_owned(), claim.owner.to_string()));
    Card {
        key: finding.key().0.short(),
        severity: claim.severity.to_string(),
        gates: finding.standing.gates(),
        place: inert(&claim.location.to_string()),
        description: inert(&claim.description),
        state: wording::state(finding),
        details: details.iter().map(|(label, text)| (inert(label), inert(text))).collect(),
        sources: finding.merged.sources.clone(),
    }
}

fn diff(
    patch: &Patch,
    findings: &[(usize, &Finding)],
    only_findings: bool,
    placed: &mut HashSet<usize>,
) -> Diff {
    let mut cards = vec![Vec::new(); patch.lines.len()];
    for &(index, finding) in findings {
        let removed = finding.excerpt.as_ref().is_some_and(|excerpt| excerpt.removed);
        let is_it = |line: &crate::model::Line| {
            (line.kind == LineKind::Removed) == removed
                && Some(if removed { line.old } else { line.new }) == finding.claim().location.line
        };
        if let Some(at) = patch.lines.iter().position(is_it).filter(|_| placed.insert(index)) {
            cards[at].push(index);
        }
    }
    let is_near = |at: usize| {
        cards[at.saturating_sub(AROUND)..cards.len().min(at + AROUND + 1)]
            .iter()
            .any(|here| !here.is_empty())
    };
    let mut rows = Vec::new();
    for (hunk, signature) in patch.hunk_spans() {
        let mut last = None;
        for at in hunk.filter(|&at| !only_findings || is_near(at)) {
            if last.replace(at).map(|last| last + 1) != Some(at) {
                rows.push(Row {
                    class: "hunk",
                    text: format!("⋯ {}", inert(signature)),
                    ..Row::default()
                });
            }
            let line = &patch.lines[at];
            let number = |number: u32, absent| {
                if line.kind == absent { String::new() } else { number.to_string() }
            };
            let class = match line.kind {
                LineKind::Added if !only_findings => "added",
                LineKind::Removed => "removed",
                LineKind::Added | LineKind::Context => "",
            };
            let (old, new) =
                (number(line.old, LineKind::Added), number(line.new, LineKind::Removed));
            rows.push(Row {
                class,
                old,
                new,
                text: inert(line.text.trim_end()),
                cards: cards[at].clone(),
            });
        }
    }
    Diff {
        name: inert(&patch.path().to_string()),
        has_findings: cards.iter().any(|here| !here.is_empty()),
        rows,
    }
}

pub fn page(report: &Report, candidates: &[Candidate], fix: Option<&FixRun>) -> String {
    let findings = &report.reconciled_findings;
    let is_audit =
        report.metadata.trigger == Trigger::Audit || report.metadata.branch.starts_with(':');
    let (mut files, mut placed) = (Vec::new(), HashSet::new());
    for file in candidates.iter().flat_map(Candidate::in_scope) {
        let here = findings
            .iter()
            .enumerate()
            .filter(|(_, finding)| finding.claim().location.path.as_ref() == Some(&file.path));
        let Some(mut diff) =
            file.patch().map(|patch| diff(patch, &here.collect::<Vec<_>>(), is_audit, &mut placed))
        else {
            continue;
        };
        diff.name.extend(wording::origin(file.origin).map(|origin| format!(" ({origin})")));
        files.extend((!is_audit || diff.has_findings).then_some(diff));
    }
    files.sort_by_key(|diff| !diff.has_findings);

    let rounds = fix.map_or(&[][..], |fix| &fix.rounds);
    let tallest = rounds.iter().map(|round| round.found).max().unwrap_or(0).max(1);
    let bar = |round: &crate::model::Round| Bar {
        found: round.found,
        fixed: round.fixed,
        heights: (100 * round.found / tallest, 100 * round.fixed / tallest),
    };
    let mut sources: Vec<_> = report
        .per_channel
        .keys()
        .chain(findings.iter().flat_map(|each| &each.merged.sources))
        .cloned()
        .collect();
    sources.sort();
    sources.dedup();
    let metadata = &report.metadata;
    let facts = [
        wording::scope(report),
        wording::readers(report),
        wording::spent(&metadata.usage),
        metadata.time.strftime("%F %R UTC").to_string(),
    ];
    let decisions =
        report.open_decisions().map(|decision| format!("For you to decide: {}", decision.message));
    let failures =
        wording::failures(report).map(|(failure, recovery)| format!("{failure} ({recovery})"));
    let not_read = report
        .files
        .iter()
        .filter(|file| matches!(file.status, FileStatus::Excluded | FileStatus::Unread));
    let page = Page {
        report,
        title: if is_audit {
            "Audit".to_owned()
        } else {
            format!(
                "{} of {}",
                if fix.is_some() { "Fix run" } else { "Review" },
                inert(&metadata.branch)
            )
        },
        facts: facts.iter().filter(|fact| !fact.is_empty()).map(|fact| inert(fact)).collect(),
        rounds: rounds.iter().map(bar).collect(),
        notes: fix
            .into_iter()
            .flat_map(super::fix::story)
            .chain(decisions)
            .chain(failures)
            .map(|note| inert(&note))
            .collect(),
        cards: findings.iter().map(card).collect(),
        elsewhere: (0..findings.len()).filter(|index| !placed.contains(index)).collect(),
        unread: not_read
            .map(|file| {
                (inert(&file.path.to_string()), inert(file.reason.as_deref().unwrap_or_default()))
            })
            .collect(),
        sources,
        files,
    };
    page.to_string()
}
