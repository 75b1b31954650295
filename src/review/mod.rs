//! The one review loop, which hooks, `review`, `fix` and `audit` all run.
//!
//! `plan` is pure: from a candidate and what is known, it gives the questions still to be asked.
//! `run` asks them, keeps each reply as it arrives, and plans again until none is left. `outcome`
//! then computes the verdict.

mod absorb;
pub mod acks;
mod advice;
mod conduct;
mod context;
mod coverage;
pub mod decisions;
mod delta;
mod engine;
pub mod gate;
mod judge;
mod limits;
mod outcome;
mod panel;
mod plan;
mod prepared;
mod progress;
mod prompt;
mod question;
mod relations;
mod request;
mod run;
mod scene;
mod shard;
pub mod status;
mod texts;
mod threads;
pub mod trust;
mod workspace;
mod write_up;

pub use conduct::{Planned, Reviewed};
pub use judge::finding_of;
pub use limits::enough_for;
pub use panel::Brief;
pub use prepared::Prepared;
pub use progress::{Event, Progress, Silent, while_waiting};
pub use prompt::INSTRUCTIONS;
pub use question::Objection;
pub use request::{Effort, Options, Request, Trusting};
pub use shard::SHARD_BYTES;
pub use workspace::Workspace;
pub use write_up::join_reports;

use crate::checks::redact;
use crate::error::Result;

/// Reviews what `request` names, and keeps the result.
pub fn review(
    workspace: &Workspace,
    request: &Request,
    progress: &mut dyn Progress,
) -> Result<Reviewed> {
    Prepared::new(workspace, request)?.review(&request.options, progress)
}

/// The first stage of a review against a specification.
pub fn spec_brief(spec: &str) -> Brief {
    let focus = format!(
        "Judge only whether the change meets the specification below, not its quality. Report each \
         requirement that it misses or gets wrong (P1), and each thing it does that was not asked for (P2). \
         Give no evidence for what is missing.\n<specification>\n{}\n</specification>",
        redact(spec)
    );
    Brief { name: "spec".to_owned(), focus, whole: true }
}
