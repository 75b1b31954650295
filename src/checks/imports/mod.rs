//! Imports that work on the author's machine alone, because their file was never added.

use std::collections::BTreeSet;

use crate::model::RepoPath;

/// The delivered tree, and what lies beside it in the working tree.
pub trait Layout {
    /// Whether the delivered tree has this file or directory.
    fn is_delivered(&self, path: &RepoPath) -> bool;
    /// The text of a delivered file.
    fn read(&self, path: &RepoPath) -> Option<String>;
    fn untracked(&self) -> &BTreeSet<RepoPath>;
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Forgotten {
    /// The line that names the file.
    pub line: u32,
    pub file: RepoPath,
}

pub fn forgotten_files(path: &RepoPath, text: &str, layout: &dyn Layout) -> Vec<Forgotten> {
    let directory = path.parent().unwrap_or_default();
    let forgotten = |(line, text): (u32, &str)| {
        let name = text.split_once("from \"./")?.1.split('"').next()?;
        let file = directory.join(format!("{name}.{}", path.extension()));
        let missing = layout.untracked().contains(&file) && !layout.is_delivered(&file);
        missing.then_some(Forgotten { line, file })
    };
    (1..).zip(text.lines()).filter_map(forgotten).collect()
}
