//! A finding: one defect, with every reviewer's words for it.

use serde::{Deserialize, Serialize};

use super::{Check, Claim, Digest, FindingKey, Origin, Redacted, RepoPath, Ruling};

/// New versions of its file that a finding may survive before the user has to decide.
pub const MAX_ATTEMPTS: u32 = 3;

/// A merged finding, judged for one candidate.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Finding {
    /// Its place in this report, as `F-001`.
    pub id: String,
    #[serde(flatten)]
    pub merged: Merged,
    pub standing: Standing,
    pub state: State,
    pub acknowledged: bool,
    pub ack_reason: Option<Redacted>,
    pub attempts: u32,
    /// Whether no quote of it was found in the code.
    pub unverified: bool,
    /// What reviewers said when it was put to them.
    pub rulings: Vec<Said>,
    pub origin: Origin,
    /// The untracked file that it comes from, which need not be the one that it points at.
    pub untracked: Option<RepoPath>,
    pub excerpt: Option<Excerpt>,
    /// How often the base already has the added code that it quotes, in the same file.
    pub copies_on_base: usize,
    /// The keys under which each source's claim is followed.
    pub threads: Vec<FindingKey>,
    /// The content of the files that it is about.
    pub version: Digest,
    /// The name under which it is followed. Empty for a finding that is not.
    pub branch: String,
}

impl Finding {
    /// A finding that stands as it was reported.
    pub fn new(merged: Merged, standing: Standing) -> Self {
        Self {
            id: String::new(),
            standing,
            state: State::New,
            acknowledged: false,
            ack_reason: None,
            attempts: 0,
            unverified: false,
            rulings: Vec::new(),
            origin: Origin::Delivered,
            untracked: None,
            excerpt: None,
            copies_on_base: 0,
            threads: Vec::new(),
            version: merged.finding_key.0,
            branch: String::new(),
            merged,
        }
    }

    pub fn key(&self) -> FindingKey {
        self.merged.finding_key
    }

    pub fn is_built_in(&self) -> bool {
        let checks = [Check::Secret, Check::ConflictMarker, Check::ForgottenFile];
        checks.iter().any(|check| self.merged.sources == [check.source()])
    }

    pub fn claim(&self) -> &Claim {
        &self.merged.claim
    }
}

/// What a finding does to the verdict, worst first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Standing {
    Blocking,
    NeedsUser,
    /// It needed the user, who accepted it for this content.
    Accepted,
    Advisory,
    /// Acknowledged as a real defect, to be carried forward.
    Deferred,
    Acknowledged,
}

impl Standing {
    pub fn gates(self) -> bool {
        matches!(self, Self::Blocking | Self::NeedsUser)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum State {
    New,
    Open,
    Resolved,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Said {
    pub source: String,
    pub ruling: Ruling,
    pub reason: Redacted,
}

/// The code around a finding.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Excerpt {
    pub first_line: u32,
    pub lines: Vec<Redacted>,
    /// Whether these are lines that the change removes, numbered as they were.
    pub removed: bool,
}

/// A decision to live with one defect.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Ack {
    pub key: FindingKey,
    /// Empty for a built-in check's finding, which is matched by its key alone.
    pub threads: Vec<FindingKey>,
    /// The reviewers' words, by which the defect is known again when the cache is gone.
    pub claims: Vec<Claim>,
    /// As many as the finding had then. With more, the acked code is on the base, and this is a new copy.
    pub copies_on_base: usize,
    pub reason: Redacted,
    pub defer: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Merged {
    pub finding_key: FindingKey,
    /// The members' worst severity, with the wording of the one whose advice takes precedence.
    #[serde(flatten)]
    pub claim: Claim,
    pub sources: Vec<String>,
    pub members: Vec<Member>,
    pub agreement: Agreement,
    pub confidence: Confidence,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Member {
    pub source: String,
    /// Its place in the source's list of findings.
    pub index: usize,
    #[serde(flatten)]
    pub claim: Claim,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Agreement {
    /// Several sources, one severity.
    Consensus,
    /// Several sources that differ on the severity.
    Majority,
    Unique,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Confidence {
    High,
    Medium,
    Low,
}
