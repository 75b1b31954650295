//! The product through real git, with only the reviewers scripted.

#![allow(clippy::unwrap_used, reason = "test code")]

#[path = "../support/mod.rs"]
mod support;

mod agents;
mod audit;
mod channels;
mod checks;
mod config;
mod doctor;
mod fix;
mod formats;
mod install;
mod pulls;
