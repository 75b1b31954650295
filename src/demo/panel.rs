//! Who reviews in the demo: whoever `install` would choose, less those who turn out not to answer.

use serde_json::{Value, json};

use super::scratch::Scratch;
use crate::config::{self, Config, Layer};
use crate::error::{Error, OnFile, Result};
use crate::model::Report;
use crate::unix::write_atomically;

/// The story needs these, whatever the user's own config says.
const PINS: &str = "\
defaults:
  fix_threshold: P2
hooks:
  commit: wait
  local_changes: gate
";

const CHECKS_ONLY: &str = "--checks-only";

/// The flag, if any, with which `install` makes the largest panel that this machine allows.
pub fn install_flag(scratch: &Scratch, checks_only: bool) -> Result<Option<&'static str>> {
    write(scratch, PINS)?;
    // A mistake in the user's config is reported as itself, and not as a lack of reviewers.
    in_force(scratch)?;
    for flag in [None, Some("--solo")].into_iter().filter(|_| !checks_only) {
        let words: Vec<_> = ["install", "--dry-run"].into_iter().chain(flag).collect();
        if scratch.ask(&words)?.status.success() {
            return Ok(flag);
        }
    }
    Ok(Some(CHECKS_ONLY))
}

fn in_force(scratch: &Scratch) -> Result<Config> {
    let files = config::user_file(&scratch.cx).into_iter().chain([file(scratch)]);
    let layers = files.filter_map(|it| Layer::read(&it).transpose()).collect::<Result<Vec<_>>>()?;
    Config::resolve(&layers.iter().collect::<Vec<_>>())
}

/// All who will be sent the change.
pub fn members(scratch: &Scratch) -> Result<Vec<String>> {
    let config = in_force(scratch)?;
    if config.review.engine.is_some() && !config.review.checks_only {
        return Ok(vec!["the command in review.engine".to_owned()]);
    }
    Ok(config.panel_names())
}

/// Takes out the reviewers that gave no answer, so that nobody waits for them again.
pub fn drop_silent(scratch: &Scratch, report: &Report) -> Result<Vec<String>> {
    let config = in_force(scratch)?;
    // A specialist is named `channel:focus`.
    let readers = || report.files.iter().flat_map(|file| &file.read_by);
    let has_read = |name: &String| readers().any(|it| it.split(':').next() == Some(name));
    let models = config.panel().into_iter().filter(|channel| channel.is_model());
    let (heard, silent): (Vec<_>, Vec<_>) =
        models.map(|channel| channel.name.clone()).partition(has_read);
    if silent.is_empty() {
        return Ok(silent);
    }
    let file = file(scratch);
    let text = std::fs::read_to_string(&file).on("read", &file)?;
    let mut pins: Value = serde_saphyr::from_str(&text)
        .map_err(|error| Error::new(error.to_string(), "run `mmr-hooks demo --checks-only`"))?;
    silent.iter().for_each(|name| pins["channels"][name]["enabled"] = json!(false));
    match heard.len() {
        0 => pins["review"]["checks_only"] = json!(true),
        left => pins["defaults"]["min_completed_channels"] = json!(left.min(config.floor)),
    }
    write(scratch, &pins.to_string())?;
    Ok(silent)
}

fn file(scratch: &Scratch) -> std::path::PathBuf {
    config::clone_file(&scratch.state_dir())
}

fn write(scratch: &Scratch, text: &str) -> Result<()> {
    let file = file(scratch);
    write_atomically(&file, text.as_bytes(), 0o644).on("write", &file)
}
