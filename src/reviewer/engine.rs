//! The result of an outside engine, in mmr's format.

use serde_json::Value;

use super::claims;
use super::json::{last_object_with, text_of};
use crate::checks::redact;
use crate::model::{Claim, Redacted, Verdict};

#[derive(Debug, Clone, PartialEq)]
pub struct EngineResult {
    pub verdict: Verdict,
    pub summary: Redacted,
    /// Each with the names of its sources.
    pub findings: Vec<(Claim, Vec<String>)>,
}

pub fn read(stdout: &str, exit_code: i32) -> Result<EngineResult, String> {
    let result =
        last_object_with(stdout, "verdict").ok_or("it printed no JSON with a `verdict`")?;
    let verdict: Verdict = serde_json::from_value(result["verdict"].clone())
        .map_err(|_| format!("{} is not a verdict", result["verdict"]))?;
    if verdict.passes() && exit_code != 0 {
        return Err(format!("it said `{verdict}` but exited with {exit_code}"));
    }
    let finding = |entry: &Value| {
        let sources = entry["sources"].as_array().into_iter().flatten();
        let sources = sources.map(|source| redact(&text_of(source)).to_string());
        (claims::claim(entry).unwrap_or_else(|| claims::as_written(entry)), sources.collect())
    };
    let entries = result.get("reconciled_findings").unwrap_or(&result["findings"]);
    Ok(EngineResult {
        verdict,
        summary: redact(&text_of(&result["summary"])),
        findings: entries.as_array().into_iter().flatten().map(finding).collect(),
    })
}
