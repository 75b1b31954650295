//! The only code that spawns git or imports git2 and gix.
//!
//! gix says where we are, the git program resolves revisions and turns the index or the working
//! tree into a tree id, and git2 does everything between two tree ids.

mod command;
mod hooks;
mod repo;

pub use command::Git;
pub use repo::Repo;
