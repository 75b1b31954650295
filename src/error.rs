//! The one error type: what happened, and what to type next.

use std::{fmt, io, path::Path};

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, Clone, PartialEq, Eq, serde::Serialize)]
pub struct Error {
    #[serde(rename = "error")]
    pub message: String,
    pub hint: String,
}

impl Error {
    /// Every error needs a hint, so that no stop is a dead end.
    pub fn new(message: impl Into<String>, hint: impl Into<String>) -> Self {
        Self { message: message.into(), hint: hint.into() }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Error {}

/// Names the action and the file in an I/O error.
pub trait OnFile<T> {
    /// `verb` completes "could not …", as in `.on("read", path)`.
    fn on(self, verb: &str, path: &Path) -> Result<T>;
}

impl<T> OnFile<T> for io::Result<T> {
    fn on(self, verb: &str, path: &Path) -> Result<T> {
        self.map_err(|error| {
            let hint = match error.kind() {
                io::ErrorKind::PermissionDenied | io::ErrorKind::ReadOnlyFilesystem => {
                    "check its owner, its permissions and those of its directory, then try again"
                }
                io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded => {
                    "free some disk space, then try again"
                }
                _ => "check the path, then try again",
            };
            Error::new(format!("could not {verb} {}: {error}", path.display()), hint)
        })
    }
}
