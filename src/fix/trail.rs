//! What the fixer changed and what was there before, kept on disk so that any interruption can be undone.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::PathBuf;
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use crate::error::{Error, OnFile, Result};
use crate::git::{Entry, Objects, Repo};
use crate::model::{Digest, ObjectId, RepoPath, Side};
use crate::unix;

/// A file as it is on disk. `None` stands for its absence.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Stamp {
    pub mode: u32,
    pub content: Digest,
}

/// The files that differed from HEAD just before a call to the fixer.
#[derive(Debug, Clone, Serialize, Deserialize)]
struct Checkpoint {
    head: ObjectId,
    dirty: BTreeMap<RepoPath, Option<Stamp>>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Edit {
    pub before: Option<Stamp>,
    pub after: Option<Stamp>,
    /// Whether the file held the user's own uncommitted work.
    pub was_dirty: bool,
}

#[derive(Debug, Default, Serialize, Deserialize)]
struct Record {
    edits: BTreeMap<RepoPath, Edit>,
    /// Set while the fixer runs.
    pending: Option<Checkpoint>,
    /// HEAD before the first commit, and after the last.
    commits: Option<(ObjectId, ObjectId)>,
    staged_before: Vec<Entry>,
}

pub struct Trail {
    repo: Repo,
    record: Record,
    /// The last run's record, which stands until this run changes something.
    previous: Option<Vec<u8>>,
    _lock: fs::File,
}

/// A larger file is not copied, and so cannot be brought back.
const LARGEST_COPY: u64 = 32_000_000;

impl Trail {
    pub fn open(repo: &Repo) -> Result<Self> {
        let directory = repo.git_dir.join("mmr-fix");
        let lock = fs::create_dir_all(directory.join("files"))
            .and_then(|()| fs::File::open(&directory))
            .on("create", &directory)?;
        lock.try_lock().map_err(|_| {
            Error::new(
                "another `mmr-hooks fix` is at work in this worktree",
                "wait for it, or end it with Ctrl-C",
            )
        })?;
        let previous = fs::read(directory.join("record.json")).ok();
        Ok(Self { repo: repo.clone(), record: Record::default(), previous, _lock: lock })
    }

    fn at(&self, name: &str) -> PathBuf {
        self.repo.git_dir.join("mmr-fix").join(name)
    }

    fn save(&self) -> Result<()> {
        let file = self.at("record.json");
        let is_idle = self.record.edits.is_empty() && self.record.pending.is_none();
        let text = self
            .previous
            .clone()
            .filter(|_| is_idle)
            .map_or_else(|| serde_json::to_vec(&self.record), Ok);
        text.map_err(Into::into)
            .and_then(|text| unix::write_atomically(&file, &text, 0o600))
            .on("write", &file)
    }

    fn copy(&self, mode: u32, content: &[u8]) -> Result<Stamp> {
        let stamp = Stamp { mode, content: Digest::of([content]) };
        let file = self.at(&format!("files/{}", stamp.content));
        if !file.exists() {
            unix::write_atomically(&file, content, 0o600).on("write", &file)?;
        }
        Ok(stamp)
    }

    pub fn content(&self, stamp: &Stamp) -> Result<Vec<u8>> {
        let file = self.at(&format!("files/{}", stamp.content));
        fs::read(&file).on("read", &file)
    }

    /// Copies the file as it is now.
    fn stamp(&self, path: &RepoPath) -> Result<Option<Stamp>> {
        let file = self.repo.file(path);
        let Ok(metadata) = fs::symlink_metadata(&file) else { return Ok(None) };
        if metadata.is_symlink() {
            return self
                .copy(
                    Side::SYMLINK,
                    fs::read_link(&file).on("read", &file)?.as_os_str().as_encoded_bytes(),
                )
                .map(Some);
        }
        let mode = if unix::is_executable(&file) { Side::EXECUTABLE } else { Side::FILE };
        match metadata.is_file() {
            true if metadata.len() <= LARGEST_COPY => {
                self.copy(mode, &fs::read(&file).on("read", &file)?).map(Some)
            }
            true => Ok(Some(Stamp {
                mode,
                content: Digest::of([format!("{} {:?}", metadata.len(), metadata.modified().ok())]),
            })),
            false => Ok(None),
        }
    }

    /// Before a call to the fixer.
    pub fn checkpoint(&mut self) -> Result<()> {
        let (head, began) = (self.repo.resolve("HEAD")?, self.at("began"));
        fs::write(&began, head.as_str()).on("write", &began)?;
        let dirty =
            self.repo.dirty_paths()?.into_iter().map(|path| Ok((path.clone(), self.stamp(&path)?)));
        self.record.pending = Some(Checkpoint { head, dirty: dirty.collect::<Result<_>>()? });
        self.save()
    }

    /// While the fixer runs. After a `kill -9`, this time tells its edits from the user's later ones.
    pub fn heartbeat(&self) {
        let _ = fs::File::options()
            .write(true)
            .open(self.at("record.json"))
            .and_then(|file| file.set_modified(SystemTime::now()));
    }

    /// After it. Returns what that call changed, leaving out files modified after `until`.
    pub fn settle(&mut self, until: Option<SystemTime>) -> Result<BTreeMap<RepoPath, Edit>> {
        let Some(Checkpoint { head, dirty }) = self.record.pending.clone() else {
            return Ok(BTreeMap::new());
        };
        let objects = Objects::open(&self.repo)?;
        let mut edits = BTreeMap::new();
        for path in self
            .repo
            .dirty_paths()?
            .into_iter()
            .chain(dirty.keys().cloned())
            .collect::<BTreeSet<_>>()
        {
            let modified =
                fs::symlink_metadata(self.repo.file(&path)).and_then(|file| file.modified());
            if until.is_some_and(|until| !modified.is_ok_and(|modified| modified <= until)) {
                continue;
            }
            let before = match (dirty.get(&path), objects.entry(&head, &path)?) {
                (Some(stamp), _) => stamp.clone(),
                (None, Some(Side { mode: Side::SYMLINK, blob: Some(blob) })) => {
                    Some(self.copy(Side::SYMLINK, &objects.blob(&blob)?)?)
                }
                (
                    None,
                    Some(Side { mode: mode @ (Side::FILE | Side::EXECUTABLE), blob: Some(blob) }),
                ) => Some(self.copy(mode, &self.repo.checked_out(&path, &blob)?)?),
                (None, _) => None,
            };
            let after = self.stamp(&path)?;
            // An older file that a new .gitignore uncovers was not made by the fixer.
            let is_uncovered = before.is_none()
                && !dirty.contains_key(&path)
                && self.is_older_than_checkpoint(&path);
            if before != after && !is_uncovered {
                edits.insert(
                    path.clone(),
                    Edit { before, after, was_dirty: dirty.contains_key(&path) },
                );
            }
        }
        for (path, edit) in &edits {
            self.record
                .edits
                .entry(path.clone())
                .or_insert_with(|| edit.clone())
                .after
                .clone_from(&edit.after);
        }
        self.record.pending = None;
        self.save().map(|()| edits)
    }

    fn is_older_than_checkpoint(&self, path: &RepoPath) -> bool {
        let time = |file: PathBuf| fs::symlink_metadata(file).and_then(|file| file.modified()).ok();
        time(self.repo.file(path)) < time(self.at("began"))
    }

    /// Before HEAD moves to a commit of the fixer's work.
    pub fn note_commit(
        &mut self,
        from: &ObjectId,
        to: &ObjectId,
        staged_before: Vec<Entry>,
    ) -> Result<()> {
        let first = self.record.commits.take().map_or(from.clone(), |(first, _)| first);
        self.record.commits = Some((first, to.clone()));
        for entry in staged_before {
            if self.record.staged_before.iter().all(|(path, _)| *path != entry.0) {
                self.record.staged_before.push(entry);
            }
        }
        self.save()
    }

    pub fn changed(&self) -> Vec<RepoPath> {
        self.record
            .edits
            .iter()
            .filter(|(_, edit)| edit.before != edit.after)
            .map(|(path, _)| path.clone())
            .collect()
    }

    /// Deletes the copies that the record on disk no longer needs.
    pub fn tidy(&self) {
        let Ok(record) = fs::read_to_string(self.at("record.json")) else { return };
        for file in fs::read_dir(self.at("files")).into_iter().flatten().flatten() {
            if !record.contains(&*file.file_name().to_string_lossy()) {
                let _ = fs::remove_file(file.path());
            }
        }
    }

    fn restore(&self, path: &RepoPath, stamp: Option<&Stamp>) -> Result<()> {
        let file = self.repo.file(path);
        let Some(stamp) = stamp else { return fs::remove_file(&file).on("remove", &file) };
        let content = self.content(stamp)?;
        if stamp.mode == Side::SYMLINK || file.is_symlink() {
            let _ = fs::remove_file(&file);
        }
        if stamp.mode == Side::SYMLINK {
            return unix::symlink(unix::path_from_bytes(&content), &file).on("write", &file);
        }
        unix::write_atomically(&file, &content, stamp.mode & 0o777).on("write", &file)?;
        if unix::is_executable(&file) != (stamp.mode == Side::EXECUTABLE) {
            unix::set_mode(&file, stamp.mode & 0o777).on("write", &file)?;
        }
        Ok(())
    }
}

#[derive(Debug, Default, Serialize)]
pub struct Undone {
    pub restored: Vec<RepoPath>,
    /// Edited since, and so left as they are.
    pub refused: Vec<RepoPath>,
    /// Where the branch is again, if the run's commits were taken back.
    pub head: Option<ObjectId>,
    pub commits_kept: bool,
}

/// Brings back the files that the last run changed.
pub fn undo(repo: &Repo) -> Result<Undone> {
    let mut trail = Trail::open(repo)?;
    trail.record = trail
        .previous
        .take()
        .and_then(|text| serde_json::from_slice(&text).ok())
        .unwrap_or_default();
    let last_alive = fs::metadata(trail.at("record.json")).and_then(|file| file.modified()).ok();
    trail.settle(last_alive)?;
    if trail.record.edits.is_empty() {
        return Err(Error::new(
            "there is no fix to undo in this worktree",
            "see what differs with `git status`",
        ));
    }

    let mut undone = Undone::default();
    for (path, edit) in trail.record.edits.clone() {
        let now = trail.stamp(&path)?;
        if now != edit.before && now != edit.after {
            undone.refused.push(path);
            continue;
        }
        if now != edit.before {
            trail.restore(&path, edit.before.as_ref())?;
            undone.restored.push(path.clone());
        }
        trail.record.edits.remove(&path);
    }
    if let Some((first, last)) = trail.record.commits.take() {
        let refs = repo.refs()?;
        let tips = std::slice::from_ref(&last);
        let is_unpushed = repo.walk(tips, refs.tracking.values().chain([&first]))?.len()
            == repo.walk(tips, [&first])?.len();
        undone.commits_kept =
            !(undone.refused.is_empty() && refs.head.commit.as_ref() == Some(&last) && is_unpushed);
        if !undone.commits_kept {
            repo.move_head(&last, &first, &trail.record.staged_before, "mmr-hooks fix --undo")?;
            undone.head = Some(first);
        }
    }
    trail.save()?;
    trail.tidy();
    Ok(undone)
}
