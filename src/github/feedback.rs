//! Other people's and bots' unresolved review threads, as findings for `status` and `fix`.
//!
//! They never gate: only GitHub can say that a thread is resolved.

use serde::Deserialize;
use serde_json::{Value, json};

use super::PullRequest;
use super::gh::User;
use crate::checks::redact;
use crate::error::{Error, Result};
use crate::findings::combine;
use crate::model::{
    Claim, Digest, Finding, FindingKey, Location, Member, RepoPath, Severity, Standing,
};
use crate::review::Workspace;

const THREADS: &str = "query($owner: String!, $name: String!, $number: Int!, $after: String) {
  repository(owner: $owner, name: $name) { pullRequest(number: $number) {
    reviewThreads(first: 50, after: $after) {
      pageInfo { hasNextPage endCursor }
      nodes { id isResolved path line originalLine comments(first: 100) { nodes { body author { login } } } }
    }
  } }
}";

/// Bots write at length, and the point comes first.
const LONGEST_COMMENT: usize = 4_000;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Page {
    page_info: PageInfo,
    nodes: Vec<Option<Thread>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct PageInfo {
    has_next_page: bool,
    end_cursor: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Thread {
    id: String,
    is_resolved: bool,
    path: String,
    line: Option<u32>,
    original_line: Option<u32>,
    comments: Comments,
}

#[derive(Deserialize)]
struct Comments {
    nodes: Vec<Option<Comment>>,
}

#[derive(Deserialize)]
struct Comment {
    body: String,
    author: Option<User>,
}

fn note(branch: &str) -> String {
    format!("feedback on {branch}")
}

/// Takes the place of what was fetched before.
pub fn fetch(workspace: &Workspace, pull: &PullRequest) -> Result<Vec<Finding>> {
    let (owner, name) = pull.repository().split_once('/').unwrap_or_default();
    let (mut findings, mut after) = (Vec::new(), None);
    loop {
        let variables =
            json!({"owner": owner, "name": name, "number": pull.number, "after": after});
        let mut answer: Value = pull.api(workspace).send(
            "POST",
            "graphql",
            &json!({"query": THREADS, "variables": variables}),
        )?;
        let page = answer
            .pointer_mut("/data/repository/pullRequest/reviewThreads")
            .map(Value::take)
            .unwrap_or_default();
        let page: Page = serde_json::from_value(page).map_err(|error| {
            Error::new(
                format!("GitHub's list of review threads cannot be read: {error}"),
                "try again",
            )
        })?;
        findings.extend(page.nodes.into_iter().flatten().filter_map(finding));
        match page
            .page_info
            .end_cursor
            .filter(|cursor| page.page_info.has_next_page && Some(cursor) != after.as_ref())
        {
            Some(cursor) => after = Some(cursor),
            None => break,
        }
    }
    (1..)
        .zip(&mut findings)
        .for_each(|(number, finding): (u32, &mut Finding)| finding.id = format!("T-{number:03}"));
    keep(workspace, &pull.head_ref_name, &findings);
    Ok(findings)
}

fn finding(thread: Thread) -> Option<Finding> {
    let comments: Vec<_> = thread.comments.nodes.into_iter().flatten().collect();
    let login = |comment: &Comment| {
        comment.author.as_ref().map_or("ghost".to_owned(), |user| user.login.clone())
    };
    let (first, replies) = comments.split_first().filter(|_| !thread.is_resolved)?;
    // Our own finding is news only once someone has answered it.
    let is_ours = first.body.starts_with(super::comment::MARK);
    let source = format!("github:{}", login(if is_ours { replies.first()? } else { first }));
    let text = |comment: &Comment| {
        redact(comment.body.trim()).chars().take(LONGEST_COMMENT).collect::<String>()
    };
    let replies: String = replies
        .iter()
        .map(|reply| format!("\n{} replied: {}", login(reply), text(reply)))
        .collect();
    let location = Location::new(RepoPath::new(thread.path), thread.line.or(thread.original_line));
    let claim = Claim::new(Severity::P2, location, redact(&(text(first) + &replies)));
    let key = FindingKey(Digest::of(["github", &thread.id]));
    Some(Finding::new(combine(key, vec![Member { source, index: 0, claim }]), Standing::Advisory))
}

pub fn stored(workspace: &Workspace, branch: &str) -> Vec<Finding> {
    workspace.cache.note(&note(branch)).unwrap_or_default()
}

pub fn keep(workspace: &Workspace, branch: &str, findings: &[Finding]) {
    workspace.cache.set_note(&note(branch), &findings);
}
