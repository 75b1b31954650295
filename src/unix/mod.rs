//! The only code that makes Unix-only calls.

mod files;
pub mod interrupt;
pub mod process;

pub use files::*;
