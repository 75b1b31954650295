use crate::context::Context;
use crate::error::{Error, Result};

use super::{Outcome, Ui};

#[derive(Debug, clap::Args)]
pub struct Args {}

pub fn run(_: Args, _: &Context, _: &Ui) -> Result<Outcome> {
    Err(Error::new("this command is not built yet", "run `mmr-hooks --help`"))
}
