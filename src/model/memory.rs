//! What reviewers have read and said. No verdict and no "open" flag is kept: both are computed for
//! each candidate, so closing a finding for one content cannot free another.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{Claim, Digest, FindingKey, LineKind, Patch, PatchId, ReaderId, Redacted};
use super::{RepoPath, Ruling, Standing};

/// One reader has read one patch, or a part of it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Reading {
    pub patch: PatchId,
    pub reader: ReaderId,
    pub guide: Option<Digest>,
    /// The lines of the patch that it covers.
    pub span: Range<usize>,
    pub delta_of: Option<PatchId>,
    /// The related patches that it was judged beside.
    pub shown_with: Vec<Version>,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Version {
    pub path: RepoPath,
    pub patch: PatchId,
}

impl Version {
    pub fn of(patch: &Patch) -> Self {
        Self { path: patch.path().clone(), patch: patch.id }
    }
}

/// One word on one source's claim, for one content. The opinions with one `thread` are its history.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Opinion {
    pub thread: FindingKey,
    /// The reviewer that raised the thread, and the channel behind it.
    pub source: String,
    pub model: String,
    /// Who speaks here: the source, its stand-in, or another model in a cross-check.
    pub speaker: String,
    pub occasion: Occasion,
    /// `None` when the speaker said nothing about it.
    pub ruling: Option<Ruling>,
    pub reason: Redacted,
    /// Whether it left the claim standing.
    pub stands: bool,
    pub claim: Claim,
    pub index: usize,
    pub anchor: Anchor,
    /// Whether the quoted code was there at the time.
    pub quote_present: bool,
    /// The patches that it belongs to.
    pub homes: Vec<Version>,
    /// A hash of those patches, and one that takes in the patches related to them too.
    pub version: Digest,
    pub content: Digest,
    pub branch: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Occasion {
    Raised,
    Recheck,
    Dispute,
    CrossCheck,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Anchor {
    /// It quotes nothing in the changed files, and is taken at its word.
    Unquoted,
    /// Its quote exists nowhere.
    Unverified,
    /// The quote without its whitespace, and the kind of line on which it was found.
    Quoted(Redacted, LineKind),
}

/// The user has been shown a finding on one version of its file.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Sighting {
    pub thread: FindingKey,
    pub finding: FindingKey,
    pub branch: String,
    pub version: Digest,
    pub attempts: u32,
    /// `None` when it was shown as resolved.
    pub standing: Option<Standing>,
}

/// All that bears on some candidates. Lists are oldest first.
#[derive(Debug, Clone, Default)]
pub struct Memory {
    pub readings: HashMap<PatchId, Vec<Reading>>,
    pub opinions: Vec<Opinion>,
    pub sightings: HashMap<FindingKey, Vec<Sighting>>,
    /// The patches that opinions belong to.
    pub patches: HashMap<PatchId, Arc<Patch>>,
    /// For a patch that is unread, other versions of its file on the same base.
    pub earlier: HashMap<PatchId, Vec<Arc<Patch>>>,
}

impl Memory {
    pub fn readings_of(&self, patch: PatchId) -> &[Reading] {
        self.readings.get(&patch).map_or(&[], Vec::as_slice)
    }

    pub fn sightings_of(&self, thread: FindingKey) -> &[Sighting] {
        self.sightings.get(&thread).map_or(&[], Vec::as_slice)
    }

    pub fn learn(&mut self, readings: Vec<Reading>, opinions: Vec<Opinion>) {
        for reading in readings {
            self.readings.entry(reading.patch).or_default().push(reading);
        }
        self.opinions.extend(opinions);
    }
}
