//! What is kept under `<git common dir>/mmr/`, shared by worktrees.

mod installation;

pub use installation::Installation;
