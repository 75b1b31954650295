//! A finding: one defect, with every reviewer's words for it.

use serde::{Deserialize, Serialize};

use super::{Claim, FindingKey};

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
