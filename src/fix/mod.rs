//! Review, fix, and review again, until the full panel finds nothing.
//!
//! It works on the working tree, and never pushes. Only a review can close a finding.

mod commit;
mod copies;
mod criteria;
mod editor;
mod failures;
mod fixer;
mod request;
mod run;
mod stops;
mod test_command;
mod trail;
mod undo;

pub use request::{FixRequest, Subject};
pub use run::{Fixed, run};
pub use undo::{Undone, undo};
