//! Posts a review on its pull request. Posting again updates what is there.

use std::collections::HashMap;

use serde_json::{Value, json};

use super::Fetched;
use super::gh::{ACTIONS, Post, User};
use super::receipt::{self, Receipt};
use crate::error::{Error, Result};
use crate::model::{Candidate, Finding, LineKind};
use crate::report::markdown;
use crate::review::{Reviewed, Workspace};

pub(super) const MARK: &str = "<!-- mmr-hooks finding ";
const RESOLVED: &str = "**No longer reported.**";

/// GitHub refuses a body of more than 65,536 characters.
const LONGEST_SUMMARY: usize = 30_000;
const MOST_INLINE: usize = 50;

#[derive(Debug, Default, serde::Serialize)]
pub struct Posted {
    pub added: usize,
    pub updated: usize,
    pub in_summary: usize,
}

struct Inline<'a> {
    finding: &'a Finding,
    place: Value,
}

/// GitHub takes comments only inside its own diff, which has less context than ours.
fn place(finding: &Finding, candidate: &Candidate) -> Option<Value> {
    let location = &finding.claim().location;
    let (path, line, removed) =
        (location.path.as_ref()?, location.line?, finding.excerpt.as_ref()?.removed);
    let mut changed = candidate.file(path)?.patch()?.changed();
    let is_inside = removed
        || changed.any(|each| {
            each.new.abs_diff(line) <= if each.kind == LineKind::Added { 3 } else { 2 }
        });
    is_inside.then(|| json!({"path": path.to_str_lossy(), "line": line, "side": if removed { "LEFT" } else { "RIGHT" }}))
}

fn body(finding: &Finding) -> String {
    format!("{MARK}{} -->\n{}", finding.key(), markdown::comment(finding))
}

fn chosen<'a>(findings: &'a [Finding], only: &[String]) -> Result<Vec<&'a Finding>> {
    let is = |finding: &Finding, prefix: &String| finding.key().to_string().starts_with(prefix);
    if let Some(prefix) =
        only.iter().find(|prefix| findings.iter().filter(|each| is(each, prefix)).count() != 1)
    {
        return Err(Error::new(
            format!("`{prefix}` does not name one finding of this pull request"),
            "run `mmr-hooks review --pr` to see the keys",
        ));
    }
    Ok(findings
        .iter()
        .filter(|each| {
            if only.is_empty() {
                !each.acknowledged
            } else {
                only.iter().any(|prefix| is(each, prefix))
            }
        })
        .collect())
}

pub fn post(
    workspace: &Workspace,
    fetched: &Fetched,
    reviewed: &Reviewed,
    only: &[String],
) -> Result<Posted> {
    let (pull, api, report) = (&fetched.pull, fetched.pull.api(workspace), &reviewed.report);
    let findings = chosen(&report.reconciled_findings, only)?;
    let receipt = Receipt::new(workspace, fetched, report)?;
    let me = api.get::<User>("user").map_or_else(|_| ACTIONS.to_owned(), |user| user.login);
    let mine = |what: &str| {
        Ok::<_, Error>(
            api.all_pages::<Post>(&pull.api_path(what))?.into_iter().filter(|post| post.is_by(&me)),
        )
    };
    let summary = mine("/reviews")?.rfind(|review| review.text().starts_with(receipt::OPENING));
    let key_in = |post: &Post| Some(post.text().strip_prefix(MARK)?.get(..40)?.to_owned());
    let mut earlier: HashMap<_, _> =
        mine("/comments")?.filter_map(|post| Some((key_in(&post)?, post))).collect();

    let (mut posted, mut inline, mut outside) = (Posted::default(), Vec::new(), Vec::new());
    let mut update = |post: &Post, text: String| {
        if post.text().trim_end() != text.trim_end() {
            api.send::<Value>(
                "PATCH",
                &format!("repos/{}/pulls/comments/{}", pull.repository(), post.id),
                &json!({"body": text}),
            )?;
            posted.updated += 1;
        }
        Ok::<_, Error>(())
    };
    for finding in &report.reconciled_findings {
        let is_chosen = findings.iter().any(|each| each.key() == finding.key());
        match (earlier.remove(&finding.key().to_string()), place(finding, &reviewed.candidates[0]))
        {
            (Some(post), _) => update(&post, body(finding))?,
            (None, Some(place)) if is_chosen && inline.len() < MOST_INLINE => {
                inline.push(Inline { finding, place })
            }
            (None, _) => outside.extend(is_chosen.then_some(finding)),
        }
    }
    for (key, post) in earlier.iter().filter(|(_, post)| !post.text().contains(RESOLVED)) {
        let was = post.text().split_once('\n').unwrap_or_default().1;
        update(post, format!("{MARK}{key} -->\n{RESOLVED}\n\n{was}"))?;
    }

    let text = |outside: &[&Finding]| {
        format!(
            "{}{}\n{}",
            receipt.hidden(),
            markdown::summary(report, outside, LONGEST_SUMMARY),
            receipt.markdown()
        )
    };
    let create = |text: String, inline: &[Inline]| {
        let comment = |each: &Inline| {
            let mut comment = each.place.clone();
            comment["body"] = body(each.finding).into();
            comment
        };
        let comments: Vec<_> = inline.iter().map(comment).collect();
        let review = json!({"commit_id": fetched.head, "event": "COMMENT", "body": text, "comments": comments});
        api.send::<Value>("POST", &pull.api_path("/reviews"), &review).map(drop)
    };
    let mut is_posted = false;
    if !inline.is_empty() {
        // A review's comments cannot be added to, so later ones come in a review of their own.
        let first = summary.is_none().then(|| text(&outside));
        match create(
            first.unwrap_or_else(|| "New findings; the summary above is up to date.".to_owned()),
            &inline,
        ) {
            Ok(()) => (posted.added, is_posted) = (inline.len(), summary.is_none()),
            // GitHub could not place one, as in a file too large for it to show.
            Err(error) if error.message.contains("HTTP 422") => {
                outside.extend(inline.iter().map(|each| each.finding))
            }
            Err(error) => return Err(error),
        }
    }
    match summary {
        Some(review) => api
            .send::<Value>(
                "PUT",
                &pull.api_path(&format!("/reviews/{}", review.id)),
                &json!({"body": text(&outside)}),
            )
            .map(drop)?,
        None if !is_posted => create(text(&outside), &[])?,
        None => {}
    }
    Ok(Posted { in_summary: outside.len(), ..posted })
}
