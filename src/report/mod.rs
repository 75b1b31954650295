//! Turns results into text for people and programs. Nothing here prints.

mod inert;

pub use inert::inert;
