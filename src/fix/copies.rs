//! Copies of working files, byte for byte, named by their content.

use std::fs;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::error::{OnFile, Result};
use crate::model::{Digest, Side};
use crate::unix;

/// A larger file is not copied, and so cannot be brought back.
const LARGEST_COPY: u64 = 32_000_000;

/// A file as it is on disk. `None` stands for its absence.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Stamp {
    pub mode: u32,
    pub content: Digest,
}

pub struct Copies(pub PathBuf);

impl Copies {
    fn file(&self, stamp: &Stamp) -> PathBuf {
        self.0.join(stamp.content.to_string())
    }

    /// Whether the content is here. An absent file needs none.
    pub fn has(&self, stamp: Option<&Stamp>) -> bool {
        stamp.is_none_or(|stamp| self.file(stamp).exists())
    }

    pub fn content(&self, stamp: &Stamp) -> Result<Vec<u8>> {
        fs::read(self.file(stamp)).on("read", &self.file(stamp))
    }

    pub fn keep(&self, mode: u32, content: &[u8]) -> Result<Stamp> {
        let stamp = Stamp { mode, content: Digest::of([content]) };
        let copy = self.file(&stamp);
        if !copy.exists() {
            unix::write_atomically(&copy, content, 0o644).on("write", &copy)?;
        }
        Ok(stamp)
    }

    /// Copies the file as it is now, with its permissions.
    pub fn take(&self, file: &Path) -> Result<Option<Stamp>> {
        let Ok(metadata) = fs::symlink_metadata(file) else { return Ok(None) };
        if metadata.is_symlink() {
            let target = fs::read_link(file).on("read", file)?;
            return self.keep(Side::SYMLINK, target.as_os_str().as_encoded_bytes()).map(Some);
        }
        if !metadata.is_file() {
            return Ok(None);
        }
        let mode = if unix::is_executable(file) { Side::EXECUTABLE } else { Side::FILE };
        if metadata.len() > LARGEST_COPY {
            let outline = format!("{} {:?}", metadata.len(), metadata.modified().ok());
            return Ok(Some(Stamp { mode, content: Digest::of([outline]) }));
        }
        let stamp = self.keep(mode, &fs::read(file).on("read", file)?)?;
        let copy = self.file(&stamp);
        fs::set_permissions(&copy, metadata.permissions()).on("write", &copy)?;
        Ok(Some(stamp))
    }

    /// Makes `file` what the stamp says. A file that is there keeps its other permissions.
    pub fn write(&self, stamp: &Stamp, file: &Path) -> Result<()> {
        let content = self.content(stamp)?;
        if stamp.mode == Side::SYMLINK || file.is_symlink() {
            let _ = fs::remove_file(file);
        }
        if stamp.mode == Side::SYMLINK {
            let made = file.parent().map_or(Ok(()), fs::create_dir_all);
            let link = |()| unix::symlink(unix::path_from_bytes(&content), file);
            return made.and_then(link).on("write", file);
        }
        let like = if file.exists() { file.to_owned() } else { self.file(stamp) };
        let permissions = fs::metadata(&like).on("read", &like)?.permissions();
        unix::write_atomically(file, &content, 0o600).on("write", file)?;
        fs::set_permissions(file, permissions).on("write", file)?;
        if unix::is_executable(file) != (stamp.mode == Side::EXECUTABLE) {
            unix::set_mode(file, stamp.mode & 0o777).on("write", file)?;
        }
        Ok(())
    }

    pub fn retain(&self, is_needed: impl Fn(&str) -> bool) {
        for copy in fs::read_dir(&self.0).into_iter().flatten().flatten() {
            if !is_needed(&copy.file_name().to_string_lossy()) {
                let _ = fs::remove_file(copy.path());
            }
        }
    }
}
