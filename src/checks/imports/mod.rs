//! Imports that work on the author's machine alone, because their file was never added.
//!
//! Each language lists the files that an import could mean. It is a fault only if none of them is
//! delivered and one is untracked, so an import that we cannot resolve never stops anything.

mod c;
mod go;
mod javascript;
mod lexer;
mod python;
mod ruby;
mod rust;
#[cfg(test)]
mod tests;
mod tsconfig;

use std::collections::BTreeSet;

use bstr::ByteSlice;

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

/// The untracked files that `text`, the whole of the file at `path`, cannot do without.
pub fn forgotten_files(path: &RepoPath, text: &str, layout: &dyn Layout) -> Vec<Forgotten> {
    if layout.untracked().is_empty() {
        return Vec::new();
    }
    let text = text.trim_start_matches('\u{feff}');
    let source = Source { path, directory: path.parent().unwrap_or_default(), text, layout };
    let mut forgotten = match path.extension().as_str() {
        "js" | "jsx" | "mjs" | "cjs" | "ts" | "tsx" | "mts" | "cts" | "vue" | "svelte"
        | "astro" => javascript::forgotten(&source),
        "py" | "pyi" | "pyw" => python::forgotten(&source),
        "rs" => rust::forgotten(&source),
        "go" => go::forgotten(&source),
        "c" | "h" | "cc" | "cpp" | "cxx" | "hh" | "hpp" | "hxx" | "inl" | "m" | "mm" | "cu"
        | "cuh" => c::forgotten(&source),
        "rb" | "rake" | "gemspec" | "ru" => ruby::forgotten(&source),
        _ if path.file_name() == b"Rakefile" => ruby::forgotten(&source),
        _ => Vec::new(),
    };
    forgotten.sort();
    forgotten.dedup();
    forgotten
}

struct Source<'a> {
    path: &'a RepoPath,
    directory: RepoPath,
    text: &'a str,
    layout: &'a dyn Layout,
}

impl Source<'_> {
    /// The first untracked one of `candidates`, unless one is delivered.
    fn needs(
        &self,
        line: u32,
        candidates: impl IntoIterator<Item = RepoPath>,
    ) -> Option<Forgotten> {
        let candidates: Vec<_> = candidates.into_iter().collect();
        let file = candidates.iter().find(|file| self.layout.untracked().contains(file))?;
        let delivered = candidates.iter().any(|file| self.layout.is_delivered(file));
        (!delivered).then(|| Forgotten { line, file: file.clone() })
    }

    /// The file's directory and those above it, nearest first.
    fn ancestors(&self) -> impl Iterator<Item = RepoPath> {
        std::iter::successors(Some(self.directory.clone()), RepoPath::parent)
    }

    /// `name` in each of `directories`, beside the file and at every level above it.
    fn searched(&self, directories: &[&str], name: &str) -> Vec<RepoPath> {
        let places =
            self.ancestors().flat_map(|above| directories.iter().map(move |each| above.join(each)));
        places.filter_map(|place| resolve(&place, name)).collect()
    }

    /// The directory and text of the nearest delivered file called `name`.
    fn nearest(&self, name: &str) -> Option<(RepoPath, String)> {
        self.ancestors().find_map(|directory| {
            let text = self.layout.read(&directory.join(name))?;
            Some((directory, text))
        })
    }

    fn untracked_under(&self, directory: &RepoPath) -> impl Iterator<Item = &RepoPath> {
        let files = self.layout.untracked().range(directory.join("")..);
        files.take_while(move |file| file.is_within(directory))
    }
}

/// `relative` from `directory`, or `None` if it is absolute or leaves the repository.
fn resolve(directory: &RepoPath, relative: &str) -> Option<RepoPath> {
    if relative.starts_with('/') {
        return None;
    }
    let mut parts = Vec::new();
    for part in directory.as_bytes().split_str("/").chain(relative.as_bytes().split_str("/")) {
        match part {
            b"" | b"." => {}
            b".." => parts.truncate(parts.len().checked_sub(1)?),
            name => parts.push(name),
        }
    }
    Some(RepoPath::new(parts.join(&b'/')))
}

fn suffixed(path: &RepoPath, suffix: &str) -> RepoPath {
    RepoPath::new([path.as_bytes(), suffix.as_bytes()].concat())
}
