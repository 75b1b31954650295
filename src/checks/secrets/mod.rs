//! Finds secrets in text and replaces them.

use std::ops::RangeInclusive;
use std::sync::LazyLock;

use regex::Regex;

use crate::model::{Digest, Redacted};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Scanned {
    pub text: Redacted,
    pub secrets: Vec<Secret>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Secret {
    /// In words for people, such as "GitHub token".
    pub kind: &'static str,
    pub lines: RangeInclusive<u32>,
    pub fingerprint: Digest,
}

pub fn redact(text: &str) -> Redacted {
    scan(text).text
}

#[expect(clippy::disallowed_methods, reason = "this is the one place that redacts")]
pub fn scan(text: &str) -> Scanned {
    static TOKEN: LazyLock<Regex> =
        LazyLock::new(|| Regex::new("ghp_[A-Za-z0-9]{36}").expect("the pattern is valid"));
    if !text.contains("ghp_") {
        return Scanned { text: Redacted::vouch(text.to_owned()), secrets: Vec::new() };
    }
    let secrets = (1..).zip(text.lines()).flat_map(|(line, text)| {
        TOKEN.find_iter(text).map(move |found| Secret {
            kind: "GitHub token",
            lines: line..=line,
            fingerprint: Digest::of([found.as_str()]),
        })
    });
    let redacted = TOKEN.replace_all(text, "[redacted GitHub token]").into_owned();
    Scanned { text: Redacted::vouch(redacted), secrets: secrets.collect() }
}
