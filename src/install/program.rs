//! Where this program and the reviewers are, in a form that lasts.

use std::env::{join_paths, split_paths};
use std::path::PathBuf;

use crate::context::Context;
use crate::git::Repo;

use super::plan::resolved;

/// The user's PATH without the entries that a checkout could put a program in.
pub fn trusted_path(cx: &Context, repo: &Repo) -> String {
    // Someone whose home is a repository of dotfiles keeps their own programs in it.
    let is_home = cx.home().is_some_and(|home| resolved(home) == repo.root);
    let mut entries: Vec<PathBuf> = Vec::new();
    for entry in split_paths(cx.var_os("PATH").unwrap_or_default()) {
        let is_inside =
            !is_home && (entry.starts_with(&repo.root) || resolved(&entry).starts_with(&repo.root));
        if entry.is_absolute() && !is_inside && !entries.contains(&entry) {
            entries.push(entry);
        }
    }
    join_paths(entries).unwrap_or_default().to_string_lossy().into_owned()
}

/// This program by its name on PATH, if it has one: package managers keep a link there, and put
/// each version in a directory of its own.
pub fn lasting_name(cx: &Context, path: &str) -> PathBuf {
    let mut names = split_paths(path).map(|directory| directory.join("mmr-hooks"));
    names.find(|name| resolved(name) == resolved(&cx.exe)).unwrap_or_else(|| cx.exe.clone())
}
