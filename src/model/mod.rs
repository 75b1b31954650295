//! The shared types. Nothing here does I/O or knows another module.

mod claim;
mod digest;
mod finding;
mod patch;
mod path;
mod redacted;
mod reply;
mod verdict;

pub use claim::*;
pub use digest::*;
pub use finding::*;
pub use patch::*;
pub use path::*;
pub use redacted::*;
pub use reply::*;
pub use verdict::*;
