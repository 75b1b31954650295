//! Turns results into text for people and programs. Nothing here prints.

mod inert;
pub mod text;
mod wording;

pub use inert::inert;
pub use wording::spent;
