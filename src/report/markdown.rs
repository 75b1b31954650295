//! A review as Markdown. Outside text cannot format, link or mention anyone.

use super::{text, wording};
use crate::model::{Finding, Report, counted};

/// The longest stretch of outside text in one place.
const LONGEST_TEXT: usize = 3_000;

/// GitHub finds mentions, references and links after it has undone escapes, so each is broken
/// with a character that does not show.
const JOINER: char = '\u{2060}';

pub fn escape(outside: &str) -> String {
    let line: String = text::line(outside).chars().take(LONGEST_TEXT).collect();
    let is_plain = |code: &str| {
        !code.is_empty() && code.chars().all(|c| c.is_alphanumeric() || "_.,=() /+-*".contains(c))
    };
    let (mut escaped, mut rest) = (String::new(), line.as_str());
    while let Some(c) = rest.chars().next() {
        let after = &rest[c.len_utf8()..];
        if let Some((code, beyond)) = after
            .split_once('`')
            .filter(|(code, beyond)| c == '`' && is_plain(code) && !beyond.starts_with('`'))
        {
            escaped += &format!("`{code}`");
            rest = beyond;
            continue;
        }
        match c {
            '<' => escaped += "&lt;",
            '>' => escaped += "&gt;",
            '&' => escaped += "&amp;",
            '\\' | '`' | '*' | '_' | '[' | ']' | '|' | '~' | '$' | '!' | '#' => {
                escaped.extend(['\\', c])
            }
            _ => escaped.push(c),
        }
        let lower = |end: &str| {
            escaped
                .get(escaped.len().saturating_sub(end.len())..)
                .is_some_and(|tail| tail.eq_ignore_ascii_case(end))
        };
        if matches!(c, '@' | '#')
            || (c == ':' && after.starts_with("//"))
            || lower("www")
            || lower("gh-")
        {
            escaped.push(JOINER);
        }
        rest = after;
    }
    escaped
}

fn details(finding: &Finding) -> String {
    wording::details(finding)
        .iter()
        .map(|(label, text)| format!("- **{}:** {}\n", escape(label), escape(text)))
        .collect()
}

fn sources(finding: &Finding) -> String {
    format!(
        "from {}; owner: {}; key `{}`",
        escape(&finding.merged.sources.join(", ")),
        finding.claim().owner,
        finding.key().0.short()
    )
}

/// A finding beside its code. It says nothing that changes from one review to the next.
pub fn comment(finding: &Finding) -> String {
    let claim = finding.claim();
    let weight = if finding.standing.gates() { "" } else { " (does not block)" };
    format!(
        "**{}**{weight}: {}\n\n{}\n_Reported {}._\n",
        claim.severity,
        escape(&claim.description),
        details(finding),
        sources(finding)
    )
}

pub fn finding(finding: &Finding) -> String {
    let claim = finding.claim();
    let evidence = if claim.evidence.is_empty() {
        String::new()
    } else {
        format!("- **evidence:** {}\n", escape(&claim.evidence))
    };
    let (place, description) = (escape(&claim.location.to_string()), escape(&claim.description));
    format!(
        "#### {} {place}\n\n**Defect:** {description}\n\n{evidence}{}- {}; {}\n\n",
        claim.severity,
        details(finding),
        wording::state(finding),
        sources(finding)
    )
}

pub fn list(title: &str, items: impl Iterator<Item = String>) -> String {
    let items: String = items.map(|item| format!("- {}\n", escape(&item))).collect();
    if items.is_empty() { items } else { format!("### {title}\n\n{items}\n") }
}

/// The verdict with these findings, as many as fit in `room` bytes.
pub fn summary(report: &Report, findings: &[&Finding], room: usize) -> String {
    let facts =
        [wording::scope(report), wording::readers(report), wording::spent(&report.metadata.usage)];
    let facts =
        escape(&facts.into_iter().filter(|fact| !fact.is_empty()).collect::<Vec<_>>().join(" · "));
    let mut text = format!(
        "## mmr-hooks: {}\n\nResult: {}. Reviewed {facts}\n\n",
        report.verdict,
        escape(&report.summary)
    );
    text += &list(
        "For you to decide",
        report.open_decisions().map(|decision| decision.message.clone()),
    );
    text += &list("Reviewers that failed", wording::failures(report).map(|(failure, _)| failure));
    if !findings.is_empty() {
        text += "### Findings\n\n";
    }
    for (shown, each) in findings.iter().enumerate() {
        let entry = finding(each);
        if text.len() + entry.len() > room {
            text += &format!(
                "There is no room here for {}.\n\n",
                counted(findings.len() - shown, "more finding")
            );
            break;
        }
        text += &entry;
    }
    let resolved = report
        .resolved_findings
        .iter()
        .map(|each| format!("{} {}", each.claim().location, each.claim().description));
    for section in [list("Resolved", resolved), list("Left out", wording::left_out(report))] {
        text.extend((text.len() + section.len() <= room).then_some(section));
    }
    text
}

pub fn review(report: &Report) -> String {
    summary(report, &report.reconciled_findings.iter().collect::<Vec<_>>(), usize::MAX)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn outside_text_stays_text() {
        let escaped = escape(
            "cc @octocat #12 <img src=x> [a](https://a.example)\n# Title, `total(a)` and `@b`",
        );
        assert_eq!(
            escaped.replace(JOINER, "^"),
            "cc @^octocat \\#^12 &lt;img src=x&gt; \\[a\\](https:^//a.example) \\#^ Title, `total(a)` and \\`@^b\\`"
        );
    }

    proptest::proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn nothing_mentions_or_opens_a_tag(outside in "[@<a`\\\\\n:/ é]{0,30}") {
            let escaped = escape(&outside);
            assert!(!escaped.contains(['<', '\n']) && !escaped.contains("@a") && !escaped.contains("://"));
        }
    }
}
