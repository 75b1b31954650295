//! Conflict markers that a change leaves in a file.

use crate::model::Patch;

/// The new-side line of each conflict that `patch` adds.
pub fn conflict_markers(patch: &Patch) -> Vec<u32> {
    patch.added().filter(|line| line.text.starts_with("<<<<<<< ")).map(|line| line.new).collect()
}
