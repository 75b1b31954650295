//! Which clones rely on the shims in a hooks directory that several may use.

use std::path::Path;

use crate::error::Result;
use crate::git::Repo;

use super::plan::{Plan, read_text};

const LIST: &str = "mmr-hooks.clones";

fn is_private(repo: &Repo, directory: &Path) -> bool {
    directory.starts_with(&repo.common_dir) || repo.in_worktree(directory).is_some()
}

fn others(repo: &Repo, directory: &Path) -> Result<Vec<String>> {
    let list = read_text(&directory.join(LIST))?.unwrap_or_default();
    let is_other = |line: &&str| !line.is_empty() && Path::new(line) != repo.common_dir;
    Ok(list.lines().filter(is_other).map(str::to_owned).collect())
}

pub fn is_shared(repo: &Repo, directory: &Path) -> Result<bool> {
    Ok(!others(repo, directory)?.is_empty())
}

pub fn join(repo: &Repo, directory: &Path, plan: &mut Plan) -> Result<()> {
    if is_private(repo, directory) {
        return Ok(());
    }
    let mut clones = others(repo, directory)?;
    clones.push(repo.common_dir.display().to_string());
    clones.sort();
    plan.write(&directory.join(LIST), clones.join("\n") + "\n")
}

/// A listed clone that cannot be found may only have moved, so it still counts.
pub fn leave(repo: &Repo, directory: &Path, plan: &mut Plan) -> Result<()> {
    let (list, others) = (directory.join(LIST), others(repo, directory)?);
    if others.is_empty() {
        return plan.remove(&list);
    }
    plan.notes.push(format!(
        "The shims stay for the other clones that {} lists. They do nothing here.",
        list.display()
    ));
    plan.write(&list, others.join("\n") + "\n")
}
