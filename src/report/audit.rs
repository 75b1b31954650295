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
    /// `1 finding (1a2b3c4d); checked against pay.py`.
    pub fn result(&self) -> String {
        let keys = listed(self.findings.iter().map(|key| key.0.short()), 10);
        let found = match self.findings.len() {
            0 if self.is_read => "no finding".to_owned(),
            0 => return "not checked".to_owned(),
            count => format!("{} ({keys})", counted(count, "finding")),
        };
        match &self.files[..] {
            [] => format!("{found}; no code matches it"),
            files => format!("{found}; checked against {}", listed(files, 5)),
        }
    }

    pub fn sentence(&self) -> String {
        format!("{}: {}", self.title, self.result())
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
