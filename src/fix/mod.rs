//! Review, fix, and review again, until the full panel finds nothing.
//!
//! It works on the working tree, and never pushes. Only a review can close a finding.

mod commit;
mod criteria;
mod fixer;
mod run;
mod stops;
mod test_command;
mod trail;

pub use run::{FixRequest, Fixed, Subject, run};
pub use trail::{Undone, undo};
