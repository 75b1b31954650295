//! Commits what the fixer changed in one round, and none of the user's own edits.

use std::collections::BTreeMap;

use super::trail::{Edit, Trail};
use crate::error::Result;
use crate::git::{Objects, Repo};
use crate::model::{ObjectId, RepoPath, Side};

#[derive(Debug, Default)]
pub struct Committed {
    pub commit: Option<ObjectId>,
    /// Files whose fix cannot be parted from the user's uncommitted work in them.
    pub left: Vec<RepoPath>,
}

pub fn commit(
    repo: &Repo,
    trail: &mut Trail,
    edits: &BTreeMap<RepoPath, Edit>,
    message: &str,
) -> Result<Committed> {
    let (head, objects) = (repo.resolve("HEAD")?, Objects::open(repo)?);
    let (mut in_commit, mut in_index, mut staged_before, mut left) =
        (vec![], vec![], vec![], vec![]);
    for (path, edit) in edits {
        let (committed, staged) = (objects.entry(&head, path)?, repo.staged(path)?);
        match (onto(repo, trail, path, edit, &committed)?, onto(repo, trail, path, edit, &staged)?)
        {
            (Applied::Cleanly(for_commit), Applied::Cleanly(for_index)) => {
                in_commit.extend((for_commit != committed).then(|| (path.clone(), for_commit)));
                in_index.push((path.clone(), for_index));
                staged_before.push((path.clone(), staged));
            }
            _ => left.push(path.clone()),
        }
    }
    if in_commit.is_empty() {
        return Ok(Committed { commit: None, left });
    }
    let commit = repo.commit_entries(&head, &in_commit, message)?;
    trail.note_commit(&head, &commit, staged_before)?;
    repo.move_head(&head, &commit, &in_index, "mmr-hooks fix")?;
    Ok(Committed { commit: Some(commit), left })
}

enum Applied {
    Cleanly(Option<Side>),
    Tangled,
}

/// The fixer's edit, made to another version of the file.
fn onto(
    repo: &Repo,
    trail: &Trail,
    path: &RepoPath,
    edit: &Edit,
    version: &Option<Side>,
) -> Result<Applied> {
    let content = match (&edit.before, &edit.after, version) {
        (_, None, _) if !edit.was_dirty => return Ok(Applied::Cleanly(None)),
        (_, Some(after), _) if !edit.was_dirty => Some((after.mode, trail.content(after)?)),
        (Some(before), Some(after), Some(Side { mode, blob: Some(blob) })) => {
            let merged = diffy::merge_bytes(
                &trail.content(before)?,
                &repo.checked_out(path, blob)?,
                &trail.content(after)?,
            );
            merged
                .ok()
                .map(|merged| (if before.mode == after.mode { *mode } else { after.mode }, merged))
        }
        _ => None,
    };
    let Some((mode, content)) = content else { return Ok(Applied::Tangled) };
    Ok(Applied::Cleanly(Some(Side { mode, blob: Some(repo.store_blob(path, content)?) })))
}
