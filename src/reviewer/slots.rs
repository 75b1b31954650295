//! Limits how many reviewers one user runs at once, across all our processes.

use std::fs::{self, File, TryLockError};
use std::path::Path;
use std::time::Duration;

/// Waits for one of `count` locks. The system frees it when the file closes, whatever the cause.
/// Where locks cannot be had, as in a read-only home, there is no limit rather than no review.
/// The same holds after `patience`, since a suspended process keeps its locks.
pub fn take(directory: &Path, count: usize, patience: Duration) -> Option<File> {
    fs::create_dir_all(directory).ok()?;
    let began = std::time::Instant::now();
    while began.elapsed() < patience {
        for slot in 0..count.max(1) {
            let path = directory.join(slot.to_string());
            let file = File::options().create(true).append(true).open(path).ok()?;
            match file.try_lock() {
                Ok(()) => return Some(file),
                Err(TryLockError::WouldBlock) => {}
                Err(TryLockError::Error(_)) => return None,
            }
        }
        std::thread::sleep(Duration::from_millis(20));
    }
    None
}
