//! Turns a delivery into candidates: a patch or a reason for each file, and the checks' findings.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::Arc;

use super::content::{self, LARGEST_FILE, scan_bytes};
use super::delivery::Subject;
use super::exclude::Exclusions;
use super::hunks::{Text, patch_between};
use super::local::Gathered;
use super::screen::{self, Checkout};
use super::trusted::Trusted;
use super::{ACKS_DIRECTORY, Delivery, Site, is_setting, removal_id, setting_id, supplied};
use crate::error::{Error, Result};
use crate::git::{LocalChanges, Objects};
use crate::model::{Candidate, Content, Digest, File, FileChange, Hit, ObjectId, Origin, Patch};
use crate::model::{PatchId, RepoPath, Side, sized};

pub struct Builder<'a> {
    site: &'a Site<'a>,
    delivery: &'a Delivery,
    /// Only files within these are asked about; all are, if there are none.
    paths: &'a [RepoPath],
    exclusions: Exclusions<'a>,
    trusted: Trusted<'a>,
    is_read: &'a dyn Fn(PatchId) -> bool,
    /// Unread patches past this many bytes are far over the limit, and only their sizes are kept.
    room: u64,
    made: HashMap<Digest, Content>,
}

impl<'a> Builder<'a> {
    pub fn new(
        site: &'a Site<'a>,
        delivery: &'a Delivery,
        paths: &'a [RepoPath],
        settings: &'a crate::config::Review,
        is_read: &'a dyn Fn(PatchId) -> bool,
    ) -> Result<Self> {
        Ok(Self {
            site,
            delivery,
            paths,
            is_read,
            exclusions: Exclusions::new(&settings.exclude)?,
            trusted: Trusted::new(site.objects, delivery.base.trusted.as_ref()),
            room: settings.max_bytes.saturating_mul(4).max(8_000_000),
            made: HashMap::new(),
        })
    }

    /// What is delivered. `untracked` are the files beside it that it must not depend on.
    pub fn delivered(&mut self, untracked: &BTreeSet<RepoPath>) -> Result<Candidate> {
        let (site, delivery) = (self.site, self.delivery);
        let mut candidate = self.empty();
        match &delivery.subject {
            Subject::Diff(diff) => self.add_supplied(&mut candidate, diff)?,
            Subject::Tree(tree) => {
                let checkout = Checkout { objects: site.objects, tree, untracked };
                self.add_tree(&mut candidate, tree, &checkout, &|_| Some(Origin::Delivered))?;
            }
            Subject::Staged(tree, staged) => {
                let origin = |change: &FileChange| {
                    let is_staged =
                        staged.contains(&change.path) || staged.contains(change.old_path());
                    is_staged.then_some(Origin::Delivered)
                };
                let checkout = Checkout { objects: site.objects, tree, untracked };
                self.add_tree(&mut candidate, tree, &checkout, &origin)?;
            }
            Subject::WorkingTree(gathered) => {
                let (tree, untracked) = (&gathered.tracked, &gathered.untracked);
                let checkout = Checkout { objects: site.objects, tree, untracked };
                self.add_gathered(&mut candidate, gathered, &checkout, &|_| {
                    Some(Origin::Delivered)
                })?;
            }
            Subject::Blob(path, blob) => {
                let side = Side { mode: Side::FILE, blob: Some(blob.clone()) };
                let change = FileChange::addition(path.clone(), side);
                let checkout =
                    Checkout { objects: site.objects, tree: blob, untracked: &BTreeSet::new() };
                self.add_change(&mut candidate, change, Some(Origin::Delivered), &checkout)?;
            }
        }
        self.add_named(&mut candidate, site)?;
        candidate.hits.extend(delivery.shipped.secrets(site.objects)?);
        Ok(finish(candidate))
    }

    /// The checkout's own changes on top of what is delivered, if it has any.
    pub fn local(&mut self, changes: LocalChanges) -> Result<Option<Candidate>> {
        let (site, Some(delivered)) = (self.site, self.delivery.tree()) else { return Ok(None) };
        let gathered = site.gather(changes)?;
        let differing = site.objects.changes(Some(delivered), &gathered.tree)?;
        if differing.is_empty() && gathered.held_back.is_empty() && gathered.crowd.is_none() {
            return Ok(None);
        }
        let differing: HashSet<_> = differing.into_iter().map(|change| change.path).collect();
        let origin =
            |change: &FileChange| differing.contains(&change.path).then_some(Origin::Uncommitted);
        // Work that is not delivered yet may well import files that are not.
        let checkout =
            Checkout { objects: site.objects, tree: delivered, untracked: &BTreeSet::new() };
        let mut candidate = self.empty();
        self.add_gathered(&mut candidate, &gathered, &checkout, &origin)?;
        Ok(Some(finish(candidate)))
    }

    fn empty(&self) -> Candidate {
        let (branch, base) = (self.delivery.branch.clone(), self.delivery.base.clone());
        Candidate {
            branch,
            base,
            files: vec![],
            hits: vec![],
            settings: vec![],
            crowd: None,
            gates: true,
        }
    }

    fn is_asked_about(&self, path: &RepoPath) -> bool {
        self.paths.is_empty() || self.paths.iter().any(|wanted| path.is_within(wanted))
    }

    /// A file that the user names is read whole if it has not changed: silence would look like a pass.
    fn add_named(&mut self, candidate: &mut Candidate, site: &Site) -> Result<()> {
        let Some(tree) = self.delivery.tree() else { return Ok(()) };
        for path in self.paths {
            if candidate.files.iter().any(|file| file.path.is_within(path)) {
                continue;
            }
            let Some(entry) = site.objects.entry(tree, path)? else {
                let message = format!("`{path}` does not exist in what is reviewed, or is ignored");
                return Err(Error::new(message, "check the name with `git status --ignored`"));
            };
            if entry.mode != Side::DIRECTORY {
                let change = FileChange::addition(path.clone(), entry);
                let checkout =
                    Checkout { objects: site.objects, tree, untracked: &BTreeSet::new() };
                self.add_change(candidate, change, Some(Origin::Delivered), &checkout)?;
            }
        }
        Ok(())
    }

    fn add_gathered(
        &mut self,
        candidate: &mut Candidate,
        gathered: &Gathered,
        checkout: &Checkout,
        tracked: &dyn Fn(&FileChange) -> Option<Origin>,
    ) -> Result<()> {
        let origin = |change: &FileChange| {
            let is_untracked = gathered.untracked.contains(&change.path);
            is_untracked.then_some(Origin::Untracked).or_else(|| tracked(change))
        };
        self.add_tree(candidate, &gathered.tree, checkout, &origin)?;
        for held in gathered.held_back.iter().filter(|file| self.is_asked_about(&file.path)) {
            let mut held = held.clone();
            if let Some(reason) = self.exclusions.reason(&held.path) {
                held.content = Content::LeftOut { reason, id: held.id() };
            }
            candidate.files.push(held);
        }
        candidate.crowd = gathered
            .crowd
            .clone()
            .filter(|_| gathered.untracked.iter().any(|path| self.is_asked_about(path)));
        Ok(())
    }

    /// `origin` is `None` for a file that is only context.
    fn add_tree(
        &mut self,
        candidate: &mut Candidate,
        tree: &ObjectId,
        checkout: &Checkout,
        origin: &dyn Fn(&FileChange) -> Option<Origin>,
    ) -> Result<()> {
        // A rename would show a withheld file as context, or hide an unread one behind its old name.
        let may_rename = |change: &FileChange| {
            self.exclusions.reason(&change.path).is_none()
                && origin(change) != Some(Origin::Untracked)
                && !is_setting(&change.path)
        };
        let base = self.delivery.base.commit.as_ref();
        for change in checkout.objects.changes_with_renames(base, tree, may_rename)? {
            let origin = origin(&change).filter(|_| self.is_asked_about(&change.path));
            self.add_change(candidate, change, origin, checkout)?;
        }
        Ok(())
    }

    fn add_change(
        &mut self,
        candidate: &mut Candidate,
        change: FileChange,
        origin: Option<Origin>,
        checkout: &Checkout,
    ) -> Result<()> {
        let path = change.path.clone();
        let id = Digest::of([format!("{change:?}")]);
        let mut hits = Vec::new();
        let content = match self.made.get(&id) {
            Some(made) if origin.is_none() => made.clone(),
            _ => self.examine(change, id, origin, checkout, &mut hits, &mut candidate.settings)?,
        };
        self.made.insert(id, content.clone());
        if let Some(origin) = origin {
            candidate.hits.extend(hits.into_iter().map(|hit| Hit { origin, ..hit }));
        }
        let in_scope = origin.is_some();
        candidate.files.push(File {
            path,
            origin: origin.unwrap_or(Origin::Delivered),
            in_scope,
            content,
        });
        Ok(())
    }

    fn examine(
        &mut self,
        change: FileChange,
        id: Digest,
        origin: Option<Origin>,
        checkout: &Checkout,
        hits: &mut Vec<Hit>,
        settings: &mut Vec<(RepoPath, Digest)>,
    ) -> Result<Content> {
        let path = change.path.clone();
        let left_out = |reason: &str| Content::LeftOut { reason: reason.to_owned(), id };
        let excluded = self.excluded(&path)?.map(|reason| left_out(&reason));
        let (old, new) =
            match [&change.old, &change.new].map(|side| load(checkout.objects, &path, side)) {
                [Ok(Loaded::Bytes(old)), Ok(Loaded::Bytes(new))] => (old, new),
                // Whatever was there before, what takes its place is read.
                [Ok(_), Ok(Loaded::Bytes(new))] if change.new.is_some() => (Vec::new(), new),
                [Ok(other), Ok(Loaded::Bytes(_))] | [Ok(_), Ok(other)] => {
                    return Ok(excluded.unwrap_or_else(|| other.instead(&path, id)));
                }
                [Err(error), _] | [_, Err(error)] => return Err(error),
            };
        if origin.is_some() && is_setting(&path) {
            // Taking an ack away can only tighten the review.
            let removal = (!path.is_within(&ACKS_DIRECTORY.into())).then(|| removal_id(&old));
            let id = if change.new.is_some() { Some(setting_id(&path, &new)) } else { removal };
            settings.extend(id.map(|id| (path.clone(), id)));
        }

        let is_binary = content::is_binary(&path, if change.new.is_some() { &new } else { &old });
        let old = if content::is_binary(&path, &old) && !is_binary { Vec::new() } else { old };
        let (old_text, new_text) = (scan_bytes(&old), scan_bytes(&new));
        hits.extend(screen::new_secrets(&path, &old_text.secrets, &new_text, "the change"));
        hits.extend(screen::secret_file(&change, &old, &new).filter(|_| change.new.is_some()));
        if is_binary {
            return Ok(excluded.unwrap_or_else(|| left_out(content::BINARY)));
        }
        let old = Text { exact: &old, shown: &old_text.text };
        let patch = patch_between(change, old, Text { exact: &new, shown: &new_text.text })?;
        if origin == Some(Origin::Delivered) && !checkout.untracked.is_empty() {
            hits.extend(screen::forgotten(&patch, &new_text.text, checkout));
        }
        self.admit(patch, excluded, hits)
    }

    fn excluded(&mut self, path: &RepoPath) -> Result<Option<String>> {
        let generated = self.trusted.is_generated(path)?;
        let generated = generated.then(|| "marked linguist-generated on the base".to_owned());
        Ok(self.exclusions.reason(path).or(generated))
    }

    fn admit(
        &mut self,
        patch: Patch,
        excluded: Option<Content>,
        hits: &mut Vec<Hit>,
    ) -> Result<Content> {
        let mut conflicts = screen::conflicts(&patch);
        if crate::checks::named_like_secret(patch.path()) {
            conflicts.iter_mut().for_each(|hit| hit.excerpt = None);
        }
        hits.extend(conflicts);
        if let Some(excluded) = excluded {
            return Ok(excluded);
        }
        let bytes = patch.bytes() as u64;
        if bytes <= self.room {
            self.room -= bytes;
        } else if !(self.is_read)(patch.id) {
            let reason =
                format!("{} of diff, in a change that is far over the limit", sized(bytes));
            return Ok(Content::Unreadable { reason, bytes, id: patch.id.0 });
        }
        Ok(Content::Text { guide: self.trusted.guide(patch.path())?, patch: Arc::new(patch) })
    }

    fn add_supplied(&mut self, candidate: &mut Candidate, diff: &[u8]) -> Result<()> {
        let mut seen = HashSet::new();
        for file in supplied::parse(diff)? {
            let (mut patch, mut hits) = (file.patch, Vec::new());
            let (name, id) = (patch.path().clone(), patch.id.0);
            // A series of commits can change one file several times, and each change is read.
            for repeat in 2.. {
                if seen.insert(patch.path().clone()) {
                    break;
                }
                let numbered = format!("{} ({repeat})", name.to_str_lossy());
                patch.change.path = RepoPath::new(numbered);
            }
            let (path, in_scope) = (patch.path().clone(), self.is_asked_about(&name));
            hits.extend(screen::new_secrets(&name, &file.old.secrets, &file.new, "the change"));
            for hit in &mut hits {
                hit.claim.evidence = Default::default();
                let line = hit.claim.location.line.filter(|_| hit.excerpt.is_some());
                hit.excerpt = line.and_then(|line| patch.excerpt(line, false));
            }
            hits.extend(
                screen::secret_file(
                    &patch.change,
                    file.old.text.as_bytes(),
                    file.new.text.as_bytes(),
                )
                .filter(|_| patch.change.new.is_some()),
            );
            if is_setting(&name) && in_scope {
                candidate.settings.push((name.clone(), self.supplied_setting_id(&name, &patch)));
            }
            let excluded = match self.excluded(&name)? {
                Some(reason) => Some(Content::LeftOut { reason, id }),
                None if !file.is_binary => None,
                None if content::is_source(&name) => {
                    let reason = "the diff calls it binary; make the diff with `--text`".to_owned();
                    Some(Content::Unreadable { reason, bytes: 0, id })
                }
                None => Some(Content::LeftOut { reason: content::BINARY.to_owned(), id }),
            };
            let content = self.admit(patch, excluded, &mut hits)?;
            candidate.hits.extend(hits.into_iter().filter(|_| in_scope));
            candidate.files.push(File { path, origin: Origin::Delivered, in_scope, content });
        }
        Ok(())
    }

    /// A diff does not hold the whole file. If the checkout has what it adds, that is the file.
    fn supplied_setting_id(&self, path: &RepoPath, patch: &Patch) -> Digest {
        let here = std::fs::read(self.site.repo.file(path)).ok();
        let matches = |bytes: &Vec<u8>| {
            let text = String::from_utf8_lossy(bytes);
            let lines: Vec<_> = text.lines().collect();
            let mut kept = patch.lines.iter().filter(|l| l.kind != crate::model::LineKind::Removed);
            kept.all(|line| lines.get(line.new as usize - 1) == line.text.lines().next().as_ref())
        };
        here.filter(matches).map_or(patch.id.0, |bytes| setting_id(path, &bytes))
    }
}

fn finish(mut candidate: Candidate) -> Candidate {
    // A held-back file was added after the tree's stale version of it, and replaces that.
    candidate.files.reverse();
    candidate.files.sort_by(|a, b| a.path.cmp(&b.path));
    candidate.files.dedup_by(|a, b| a.path == b.path);
    let mut seen = HashSet::new();
    candidate.hits.retain(|hit| seen.insert(hit.key));
    candidate
}

/// One side of a changed file.
enum Loaded {
    Bytes(Vec<u8>),
    Submodule,
    Huge(usize),
    InLfs,
}

impl Loaded {
    fn instead(self, path: &RepoPath, id: Digest) -> Content {
        let left_out = |reason: String| Content::LeftOut { reason, id };
        match (self, content::is_source(path)) {
            (Self::Huge(bytes), true) => content::too_large(bytes as u64, id),
            (Self::Huge(bytes), false) => left_out(format!("{} of data", sized(bytes as u64))),
            (Self::InLfs, true) => {
                let reason = "its content is in Git LFS; run `git lfs fetch`".to_owned();
                Content::Unreadable { reason, bytes: 0, id }
            }
            (Self::InLfs, false) => left_out("stored in Git LFS".to_owned()),
            (Self::Submodule | Self::Bytes(_), _) => left_out("a submodule's commit".to_owned()),
        }
    }
}

fn load(objects: &Objects, path: &RepoPath, side: &Option<Side>) -> Result<Loaded> {
    let Some(Side { mode, blob: Some(blob) }) = side else { return Ok(Loaded::Bytes(Vec::new())) };
    if *mode == Side::SUBMODULE {
        return Ok(Loaded::Submodule);
    }
    let size = objects.size(blob)?;
    if size > LARGEST_FILE {
        return Ok(Loaded::Huge(size));
    }
    let bytes = objects.blob(blob)?;
    let Some(stored) = content::lfs_object(&bytes) else { return Ok(Loaded::Bytes(bytes)) };
    // Code must not escape review by moving into LFS.
    let stored = objects.repo.common_dir.join(stored);
    let fits = std::fs::metadata(&stored).is_ok_and(|file| file.len() <= LARGEST_FILE as u64);
    let real = (fits && content::is_source(path)).then(|| std::fs::read(&stored).ok()).flatten();
    Ok(real.map_or(Loaded::InLfs, Loaded::Bytes))
}
