//! Files whose names say that they hold secrets.

use crate::model::RepoPath;

pub fn named_like_secret(path: &RepoPath) -> bool {
    matches!(path.file_name(), b".env" | b".env.local" | b"id_rsa" | b"id_ed25519")
}

pub fn is_secret_file(path: &RepoPath, text: &str) -> bool {
    named_like_secret(path) && !text.trim().is_empty()
}
