//! Runs the built-in checks on what is delivered, and words what they find.

use std::collections::{BTreeSet, HashSet};

use super::content::{LARGEST_FILE, scan_bytes};
use super::{Destination, PushedRef};
use crate::checks::{self, Scanned, Secret, redact};
use crate::error::Result;
use crate::git::{Commit, Objects, Peeled};
use crate::model::{Check, Claim, Digest, Excerpt, FileChange, FindingKey, Hit, Location};
use crate::model::{ObjectId, Origin, Patch, Redacted, RepoPath, Severity, Side};

const REWRITE: &str = "A later commit that removes it still ships it, so rewrite the commit that \
    added it (`git commit --amend` or `git rebase -i`).";

struct Words<'a> {
    severity: Severity,
    description: &'a str,
    suggestion: &'a str,
    impact: &'a str,
}

fn hit(check: Check, identity: &[&[u8]], location: Location, words: Words) -> Hit {
    let key = FindingKey(Digest::of([&[check.source().as_bytes()], identity].concat()));
    let claim = Claim {
        category: redact(if check == Check::Secret { "security" } else { "correctness" }),
        suggestion: redact(words.suggestion),
        impact: redact(words.impact),
        ..Claim::new(words.severity, location, redact(words.description))
    };
    Hit { check, key, claim, origin: Origin::Delivered, excerpt: None }
}

/// Shows the hit's line of `text`.
fn quoting(mut hit: Hit, text: &Redacted) -> Hit {
    if let Some(first_line) = hit.claim.location.line {
        let line = text.lines().nth(first_line as usize - 1).unwrap_or_default();
        let line = redact(&line[..line.floor_char_boundary(400)]);
        hit.claim.evidence = redact(line.trim());
        hit.excerpt = Some(Excerpt { first_line, lines: vec![line], removed: false });
    }
    hit
}

fn secret_hit(secret: &Secret, location: Location, place: &str) -> Hit {
    let words = Words {
        severity: Severity::P0,
        description: &format!("A secret ({}) is in {place}.", secret.kind),
        suggestion: &format!("Take it out, and revoke it if it ever left this machine. {REWRITE}"),
        impact: "Anyone who can read the repository can use it.",
    };
    hit(Check::Secret, &[secret.fingerprint.as_ref()], location, words)
}

/// The secrets that a file holds now and did not hold before.
pub fn new_secrets(path: &RepoPath, old: &[Secret], new: &Scanned, place: &str) -> Vec<Hit> {
    let mut seen: HashSet<_> = old.iter().map(|secret| secret.fingerprint).collect();
    let fresh = new.secrets.iter().filter(|secret| seen.insert(secret.fingerprint));
    let found = |secret: &Secret| {
        let location = Location::new(path.clone(), Some(*secret.lines.start()));
        let hit = secret_hit(secret, location, place);
        if checks::named_like_secret(path) { hit } else { quoting(hit, &new.text) }
    };
    // One file of thousands of secrets needs no more than this to be stopped.
    fresh.take(100).map(found).collect()
}

/// A file that is named like a secret, and is new or was harmless before.
pub fn secret_file(change: &FileChange, old: &[u8], new: &[u8]) -> Option<Hit> {
    let path = &change.path;
    let holds_one = |content| checks::is_secret_file(path, &String::from_utf8_lossy(content));
    let words = Words {
        severity: Severity::P1,
        description: "This file is named like one that holds secrets, and it is being delivered.",
        suggestion: &format!("Untrack it with `git rm --cached`, and ignore it. {REWRITE}"),
        impact: "Anyone who can read the repository gets what it holds.",
    };
    (checks::named_like_secret(path)
        && change.new.is_some()
        && holds_one(new)
        && (change.old.is_none() || !holds_one(old)))
    .then(|| hit(Check::Secret, &[path.as_bytes()], Location::new(path.clone(), None), words))
}

pub fn conflicts(patch: &Patch) -> Vec<Hit> {
    let found = |(number, line): (usize, u32)| {
        let words = Words {
            severity: Severity::P1,
            description: "A merge conflict marker is left in the file.",
            suggestion: "Finish resolving the conflict, and remove its markers.",
            impact: "The file holds both sides of a conflict.",
        };
        let identity = [patch.path().as_bytes(), &number.to_le_bytes()];
        let location = Location::new(patch.path().clone(), Some(line));
        Hit {
            excerpt: patch
                .excerpt(line, false)
                .filter(|_| !checks::named_like_secret(patch.path())),
            ..hit(Check::ConflictMarker, &identity, location, words)
        }
    };
    checks::conflict_markers(patch).into_iter().take(20).enumerate().map(found).collect()
}

/// The delivered tree, beside the files that are not in it.
pub struct Checkout<'a> {
    pub objects: &'a Objects<'a>,
    pub tree: &'a ObjectId,
    pub untracked: &'a BTreeSet<RepoPath>,
}

impl checks::Layout for Checkout<'_> {
    fn is_delivered(&self, path: &RepoPath) -> bool {
        self.objects.entry(self.tree, path).is_ok_and(|entry| entry.is_some())
    }

    fn read(&self, path: &RepoPath) -> Option<String> {
        Some(String::from_utf8_lossy(&self.objects.read(self.tree, path).ok()??).into_owned())
    }

    fn untracked(&self) -> &BTreeSet<RepoPath> {
        self.untracked
    }
}

pub fn forgotten(patch: &Patch, text: &Redacted, checkout: &Checkout) -> Vec<Hit> {
    let path = patch.path();
    let added: HashSet<_> = patch.added().map(|line| line.new).collect();
    let imports = checks::forgotten_files(path, text, checkout).into_iter();
    let found = |import: checks::Forgotten| {
        let file = &import.file;
        let words = Words {
            severity: Severity::P1,
            description: &format!(
                "This needs `{file}`, which is untracked or not committed, and so not delivered."
            ),
            suggestion: &format!("Run `git add -- {}`, and commit it.", file.for_shell()),
            impact: "It works on this machine and breaks on every other.",
        };
        let location = Location::new(path.clone(), Some(import.line));
        quoting(
            hit(Check::ForgottenFile, &[path.as_bytes(), file.as_bytes()], location, words),
            text,
        )
    };
    imports.filter(|import| added.contains(&import.line)).map(found).collect()
}

fn secrets_in_message(message: &str, place: &str) -> Vec<Hit> {
    let secrets = checks::scan(message).secrets;
    secrets.iter().map(|secret| secret_hit(secret, Location::default(), place)).collect()
}

/// The secrets that a tree or commit adds to all of its parents.
pub fn secrets_in(
    objects: &Objects,
    tree: &ObjectId,
    parents: &[ObjectId],
    place: &str,
) -> Result<Vec<Hit>> {
    let load = |side: Option<&Side>| -> Result<Vec<u8>> {
        let file = side.filter(|side| side.mode != Side::SUBMODULE);
        match file.and_then(|side| side.blob.as_ref()) {
            Some(blob) if objects.size(blob)? <= LARGEST_FILE => objects.blob(blob),
            _ => Ok(Vec::new()),
        }
    };
    let changes = objects.changes(parents.first(), tree)?;
    let mut moved: Option<Vec<Secret>> = None;
    let mut hits = Vec::new();
    for change in changes.iter().filter(|change| change.new.is_some()) {
        let merged = parents.iter().skip(1).map(|parent| objects.entry(parent, &change.path));
        let merged = merged.collect::<Result<Vec<_>>>()?;
        if merged.contains(&change.new) {
            continue;
        }
        let content = load(change.new.as_ref())?;
        let is_renamed = || changes.iter().any(|old| old.new.is_none() && old.old == change.new);
        if checks::named_like_secret(&change.path) && !is_renamed() {
            hits.extend(secret_file(change, &load(change.old.as_ref())?, &content));
        }
        let scanned = scan_bytes(&content);
        if scanned.secrets.is_empty() {
            continue;
        }
        if moved.is_none() {
            let deleted = changes.iter().filter(|change| change.new.is_none());
            let deleted = deleted.map(|change| Ok(scan_bytes(&load(change.old.as_ref())?).secrets));
            moved = Some(deleted.collect::<Result<Vec<_>>>()?.concat());
        }
        let mut known = moved.clone().unwrap_or_default();
        for side in merged.iter().chain([&change.old]) {
            known.extend(scan_bytes(&load(side.as_ref())?).secrets);
        }
        hits.extend(new_secrets(&change.path, &known, &scanned, place));
    }
    Ok(hits)
}

/// All that a push brings to the remote. A secret that one commit adds and the next removes is in it.
#[derive(Debug, Default)]
pub struct Shipped {
    pub commits: Vec<Commit>,
    tag_messages: String,
}

impl Shipped {
    /// Also returns what the pushed object comes down to.
    pub fn of(
        objects: &Objects,
        to: &Destination,
        pushed: &PushedRef,
    ) -> Result<Option<(Self, Peeled)>> {
        let Some(sent) = pushed.delivered() else { return Ok(None) };
        let (object, tag_messages) = objects.peel(sent)?;
        let commits = match &object {
            Peeled::Commit(tip) => objects.repo.walk(
                std::slice::from_ref(tip),
                to.before(pushed, objects).into_iter().map(|(_, tip)| tip).chain(&pushed.old),
            )?,
            Peeled::Tree(_) | Peeled::Blob(_) => Vec::new(),
        };
        Ok(Some((Self { commits, tag_messages }, object)))
    }

    /// The secrets in a tree or a blob that a tag delivers with no commit.
    pub fn secrets_outside_history(objects: &Objects, object: &Peeled) -> Result<Vec<Hit>> {
        match object {
            Peeled::Commit(_) => Ok(Vec::new()),
            Peeled::Tree(tree) => secrets_in(objects, tree, &[], "a tagged tree"),
            Peeled::Blob(blob) => Ok(secrets_in_message(
                &String::from_utf8_lossy(&objects.blob(blob)?),
                "a tagged blob",
            )),
        }
    }

    pub fn secrets(&self, objects: &Objects, cache: &crate::store::Cache) -> Result<Vec<Hit>> {
        let mut hits = secrets_in_message(&self.tag_messages, "a tag's message");
        let known =
            cache.clean_commits(&self.commits.iter().map(|commit| &commit.id).collect::<Vec<_>>());
        let mut clean = Vec::new();
        for commit in self.commits.iter().filter(|commit| !known.contains(&commit.id)) {
            let before = hits.len();
            let place = format!("commit {}", commit.id.short());
            hits.extend(secrets_in(objects, &commit.id, &commit.parents, &place)?);
            let message = objects.message(&commit.id)?;
            hits.extend(secrets_in_message(&message, &format!("the message of {place}")));
            clean.extend((hits.len() == before).then_some(&commit.id));
        }
        cache.keep_clean_commits(&clean);
        Ok(hits)
    }
}
