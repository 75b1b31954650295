//! An audit as a document, with how each story fared.

use serde::Serialize;

use super::markdown;
use crate::model::{FindingKey, RepoPath, Report, counted, listed};

#[derive(Debug, Clone, Serialize)]
pub struct Story {
    pub title: String,
    /// The code that it was checked against.
    pub files: Vec<RepoPath>,
    /// Whether enough models read all of that.
    pub is_read: bool,
    pub findings: Vec<FindingKey>,
}

impl Story {
    /// `Pay by card: 1 finding (1a2b3c4d); checked against pay.py`.
    pub fn sentence(&self) -> String {
        let keys = listed(self.findings.iter().map(|key| key.0.short()), 10);
        let result = match self.findings.len() {
            0 if self.is_read => "no finding".to_owned(),
            0 => return format!("{}: not checked", self.title),
            count => format!("{} ({keys})", counted(count, "finding")),
        };
        match listed(&self.files, 5) {
            files if files.is_empty() => format!("{}: {result}; no code matches it", self.title),
            files => format!("{}: {result}; checked against {files}", self.title),
        }
    }
}

pub fn as_markdown(report: &Report, stories: &[Story]) -> String {
    format!(
        "# Post-implementation review\n\nWritten by `mmr-hooks audit` on {}.\n\n{}{}",
        report.metadata.time.strftime("%F"),
        markdown::review(report),
        markdown::list("Stories", stories.iter().map(Story::sentence)),
    )
}
