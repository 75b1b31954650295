//! The pushes that went through the gate, so that any other can be known as a bypass.
//!
//! They are kept apart from the cache: losing them would accuse people who did nothing wrong.

use std::fs::{self, OpenOptions};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use crate::model::ObjectId;

pub struct GatedPushes(PathBuf);

/// Stands for a push that had nothing to send.
const EMPTY: &str = "empty";

impl GatedPushes {
    /// Older pushes are forgotten here, and so must not be looked for.
    pub const REMEMBERED: Duration = Duration::from_secs(90 * 86_400);

    pub fn new(state_dir: &Path) -> Self {
        Self(state_dir.join("gated"))
    }

    pub fn add(&self, commit: &ObjectId, branch: &str) -> io::Result<()> {
        self.append(commit.as_str(), branch)
    }

    /// `tracking` is `remote/branch`.
    pub fn contains(&self, commit: &ObjectId, tracking: &str) -> bool {
        let branches = fs::read_to_string(self.0.join(commit.as_str())).unwrap_or_default();
        branches
            .lines()
            .any(|branch| tracking == branch || tracking.ends_with(&format!("/{branch}")))
    }

    pub fn add_empty(&self, second: i64) -> io::Result<()> {
        self.append(EMPTY, &second.to_string())
    }

    pub fn had_empty_near(&self, second: i64) -> bool {
        let seconds = fs::read_to_string(self.0.join(EMPTY)).unwrap_or_default();
        seconds.lines().flat_map(str::parse::<i64>).any(|then| (then..then + 10).contains(&second))
    }

    pub fn prune(&self) {
        let horizon = SystemTime::now() - Self::REMEMBERED - Duration::from_secs(86_400);
        for file in fs::read_dir(&self.0).into_iter().flatten().flatten() {
            if file.metadata().and_then(|file| file.modified()).is_ok_and(|time| time < horizon) {
                let _ = fs::remove_file(file.path());
            }
        }
    }

    fn append(&self, name: &str, line: &str) -> io::Result<()> {
        fs::create_dir_all(&self.0)?;
        let mut file = OpenOptions::new().append(true).create(true).open(self.0.join(name))?;
        file.write_all(format!("{line}\n").as_bytes())
    }
}
