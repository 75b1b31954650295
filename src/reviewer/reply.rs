//! Reads a reviewer's text as a reply, or says why it is none.

use serde::de::IgnoredAny;
use serde_json::{Value, json};

use super::claims;
use super::echo::{Echoes, Prompt};
use super::json::{Piece, pieces, text_of};
use super::lines;
use crate::checks::redact;
use crate::config::Parser;
use crate::model::{Claim, Reply, Ruling};

const BROKEN: &str = "its list of findings is cut off or is not valid JSON";

pub fn read(text: &str, parser: &Parser, prompt: &Prompt) -> Result<Reply, String> {
    match parser {
        Parser::Default => read_plain(text, prompt),
        Parser::Lines(pattern) => {
            Ok(Reply { findings: lines::matched(text, pattern)?, answers: Vec::new() })
        }
        Parser::Unwrap { path, incomplete, then } => {
            let whole = pieces(text).filter_map(|piece| piece.value);
            let mut inner = None;
            for envelope in whole {
                if let Some(guard) = incomplete
                    && let Some(status) = guard.status.get(&envelope).map(text_of)
                    && guard.values.contains(&status)
                {
                    return Err(format!("it stopped early ({status}); {}", guard.message));
                }
                inner = path.get(&envelope).map(text_of).or(inner);
            }
            let inner = inner.ok_or_else(|| format!("its output has no `{}`", path.written))?;
            read(&inner, then, prompt)
        }
    }
}

fn read_plain(text: &str, prompt: &Prompt) -> Result<Reply, String> {
    // What a reasoning model drafts while thinking is not its answer.
    let text = match text.trim_start().strip_prefix("<think>") {
        Some(rest) => rest.split_once("</think>").ok_or("its reply stops while thinking")?.1,
        None => text,
    };
    let text = &text.replace(prompt.text.trim(), "");
    let list = last_list(text, prompt, &["findings"]);
    let mut reply = match &list {
        Ok(Some(object)) => from_object(object)?,
        Ok(None) => Reply::default(),
        Err(problem) => return Err(problem.clone()),
    };
    if reply.findings.is_empty() {
        reply.findings = lines::tagged(text, prompt);
    }
    if !reply.findings.is_empty() {
        return Ok(reply);
    }
    let object = list?.ok_or_else(|| match text.trim() {
        "" => "its reply is empty, or only repeats the prompt",
        _ => "its reply holds no list of findings",
    })?;
    let objects = |ruling| matches!(ruling, Ruling::Upheld | Ruling::Question);
    let disapproves = object["approved"] == false || object["approved"] == "false";
    if disapproves && !reply.answers.iter().any(|answer| objects(answer.ruling)) {
        return Err("it did not approve the change, yet named no finding".to_owned());
    }
    let error = text_of(&object["error"]);
    if object["is_error"] == true || !["", "false"].contains(&error.as_str()) {
        return Err(format!("it reported an error: {error}"));
    }
    Ok(reply)
}

fn from_object(object: &Value) -> Result<Reply, String> {
    let entries = object["findings"].as_array().ok_or("its `findings` is not a list")?;
    let read: Vec<_> = entries.iter().map(claims::claim).collect();
    if !read.is_empty() && read.iter().all(Option::is_none) {
        return Err("none of its findings can be read".to_owned());
    }
    // Failing the call over one entry would drop the readable findings with it.
    let findings = read
        .into_iter()
        .zip(entries)
        .map(|(read, entry)| read.unwrap_or_else(|| claims::as_written(entry)));
    let answers = object["answers"].as_array().into_iter().flatten().filter_map(claims::answer);
    Ok(Reply { findings: findings.collect(), answers: answers.collect() })
}

/// The object that holds the last list of findings, with the list under `findings`.
fn last_list(text: &str, prompt: &Prompt, keys: &[&str]) -> Result<Option<Value>, String> {
    let echoes = Echoes::new(text, prompt);
    let is_finding = |entry: &Value| entry.get("severity").is_some();
    let is_clean = |object: &Value| object["findings"].as_array().is_some_and(Vec::is_empty);
    let unfenced = text.trim().trim_start_matches("```json").trim_matches('`').trim();
    let mut state = Ok(None);
    let mut previous_end = None;
    let mut quoted = std::collections::HashMap::new();
    for Piece { span, value } in pieces(text).filter(|piece| !echoes.covers(&piece.span)) {
        let raw = &text[span.clone()];
        let follows = previous_end.is_some_and(|end| text[end..span.start].trim().is_empty());
        let stands_alone = follows || echoes.starts_line(span.start);
        previous_end = (stands_alone && value.is_some()).then_some(span.end);
        let Some(mut value) = value else {
            let start = &text[span.start..text.ceil_char_boundary(span.end + "'findings".len())];
            if span.end == text.len() || start.contains("findings") || start.contains("severity") {
                state = Err(BROKEN.to_owned());
            }
            continue;
        };
        if let Some(key) = keys.iter().find(|key| value.get(key).is_some()) {
            #[derive(serde::Deserialize)]
            struct Once {
                #[serde(rename = "findings", default)]
                _list: IgnoredAny,
            }
            value["findings"] = value[key].take();
            if serde_json::from_str::<Once>(raw).is_err() {
                state = Err("it gave `findings` twice in one object".to_owned());
            } else if stands_alone {
                state = Ok(Some(value));
            } else if !matches!(&state, Ok(None)) && is_clean(&value) {
                // An empty list in mid-sentence is a figure of speech. It takes nothing back.
            } else if let Ok(Some(earlier)) = &mut state
                && let (Some(all), Some(more)) =
                    (earlier["findings"].as_array_mut(), value["findings"].as_array_mut())
            {
                // Nor does a list that is quoted in passing replace the reply.
                all.append(more);
            } else if !is_clean(&value)
                || (quoted.len() < 16
                    && !*quoted.entry(raw).or_insert_with(|| prompt.text.contains(raw)))
            {
                state = Ok(Some(value));
            }
            continue;
        }
        let entries = value.as_array().map_or(std::slice::from_ref(&value), Vec::as_slice);
        let has_findings = entries.iter().any(is_finding);
        let bare_list = raw == unfenced || (stands_alone && has_findings);
        match &state {
            Ok(None) if value.is_array() && bare_list => {
                state = Ok(Some(json!({"findings": value})))
            }
            Ok(Some(earlier)) if has_findings && is_clean(earlier) => {
                state = Err("it wrote findings outside its empty list".to_owned());
            }
            _ => {}
        }
    }
    state
}

/// The findings in a file, in its order: a reply, a bare list, or one of mmr's results.
pub fn read_findings(text: &str) -> Result<Vec<Claim>, String> {
    let prompt = Prompt::new("");
    let Some(object) = last_list(text, &prompt, &["reconciled_findings", "findings"])? else {
        let tagged = Some(lines::tagged(text, &prompt)).filter(|claims| !claims.is_empty());
        return tagged.ok_or_else(|| "it holds no list of findings".to_owned());
    };
    let entries = object["findings"].as_array().ok_or("its `findings` is not a list")?;
    let claim = |(number, entry): (usize, &Value)| {
        let word = claims::severity_word(entry);
        if !word.is_empty() && claims::severity(&word).is_none() {
            let word = redact(&word);
            return Err(format!(
                "finding {number} has the severity `{word}`; use P0, P1, P2 or P3"
            ));
        }
        claims::claim(entry).ok_or_else(|| format!("finding {number} has no description"))
    };
    (1..).zip(entries).map(claim).collect()
}

#[cfg(test)]
#[path = "reply_tests.rs"]
mod tests;
