//! mmr's ack files, `<finding_key>.json`. Keys and shingles must come out as mmr computes them,
//! so white space and word boundaries here are JavaScript's.

use std::collections::{BTreeSet, HashSet};
use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde::{Deserialize, Serialize};
use sha1::{Digest as _, Sha1};

use crate::model::Claim;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct MmrAck {
    pub finding_key: String,
    pub normalized_location: String,
    pub description_shingle: Vec<String>,
    /// mmr ignores a file whose reason is `null`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    pub created_at: String,
}

impl MmrAck {
    pub fn of(claim: &Claim, reason: &str, created_at: jiff::Timestamp) -> Self {
        let (place, description) = (place(claim), description(claim));
        Self {
            finding_key: key(claim, &place, &description),
            normalized_location: place,
            description_shingle: shingles(&description),
            reason: Some(reason.to_owned()),
            created_at: format!("{created_at:.3}"),
        }
    }

    /// Whether mmr would take `claim` as acknowledged: by its key, or by its file and 70% of its
    /// shingles.
    pub fn covers(&self, claim: &Claim) -> bool {
        let (place, description) = (place(claim), description(claim));
        if self.finding_key == key(claim, &place, &description) {
            return true;
        }
        if self.normalized_location != place {
            return false;
        }
        let ours = BTreeSet::from_iter(shingles(&description));
        let theirs = BTreeSet::from_iter(self.description_shingle.iter().cloned());
        !ours.is_empty()
            && 10 * ours.intersection(&theirs).count() >= 7 * ours.union(&theirs).count()
    }
}

fn key(claim: &Claim, place: &str, description: &str) -> String {
    let sha1 = |text: &str| -> String {
        Sha1::digest(text).iter().map(|byte| format!("{byte:02x}")).collect()
    };
    let escape = |text: &str| text.replace('\\', r"\\").replace('|', r"\|");
    let suggestion = around_code(&claim.suggestion, lower_plain_words);
    let category = escape(&claim.category.to_lowercase());
    sha1(&[escape(place), category, sha1(description), sha1(&suggestion)].join("|"))
}

fn place(claim: &Claim) -> String {
    let path = claim.location.path.as_ref();
    path.map(|path| path.to_str_lossy().to_lowercase()).unwrap_or_default()
}

fn pattern(source: &str) -> Regex {
    Regex::new(&source.replace(r"\b", r"(?-u:\b)")).expect("the pattern is valid")
}

/// In lower case, without line numbers or a leading severity.
fn description(claim: &Claim) -> String {
    static NOISE: LazyLock<[Regex; 4]> = LazyLock::new(|| {
        [
            r"\b(?:at\s+)?line [0-9]+\b",
            r"\b((?:found|reported|detected|raised|located|declared|defined)\s+)at [0-9]+\b(\.[0-9]|\.)?",
            r"^\s*(?:%|(?:(?:second|minute|hour|item|byte|pixel|element|char|character)s?|[kmg]b|m?s)\b)",
            r"^\s*(?:p[0-3]|critical|high|medium|low|info)\s*:\s*",
        ]
        .map(pattern)
    });
    let [line, position, unit, severity] = &*NOISE;
    around_code(&claim.description, |prose| {
        let prose = prose.to_lowercase();
        let prose = line.replace_all(&prose, "");
        let prose = position.replace_all(&prose, |found: &Captures| {
            let decimal = found.get(2).is_some_and(|end| end.len() == 2);
            let amount = decimal || unit.is_match(&prose[found.get_match().end()..]);
            found[if amount { 0 } else { 1 }].to_owned()
        });
        collapsed(&severity.replace(&prose, ""))
    })
}

/// Identifiers in camel case or capitals keep their case.
fn lower_plain_words(prose: &str) -> String {
    static WORDS: LazyLock<[Regex; 2]> = LazyLock::new(|| {
        [r"[A-Za-z][A-Za-z0-9_]*", r"[a-z][A-Z]|[A-Z][A-Z][a-z]|^[A-Z0-9_]{3,}$"].map(pattern)
    });
    let [word, identifier] = &*WORDS;
    let lower = |found: &Captures| match &found[0] {
        word if identifier.is_match(word) => word.to_owned(),
        word => word.to_ascii_lowercase(),
    };
    collapsed(&word.replace_all(prose, lower))
}

/// Every distinct run of five UTF-16 units, in order.
fn shingles(description: &str) -> Vec<String> {
    static MUST: LazyLock<Regex> = LazyLock::new(|| pattern(r"\bmust\b"));
    if description.encode_utf16().count() < 5 {
        return Vec::new();
    }
    // The spaces beside code spans come out doubled, as they do in mmr.
    let text = around_code(description, |prose| MUST.replace_all(prose, "should").into_owned());
    let units: Vec<_> = text.encode_utf16().collect();
    let mut seen = HashSet::new();
    units.windows(5).filter(|run| seen.insert(*run)).map(String::from_utf16_lossy).collect()
}

fn is_space(c: char) -> bool {
    c == '\u{feff}' || c.is_whitespace() && c != '\u{85}'
}

fn collapsed(text: &str) -> String {
    text.split(is_space).filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ")
}

/// Rewrites the prose between `code spans`, and puts a space wherever it had one beside a span.
fn around_code(text: &str, rewrite: impl Fn(&str) -> String) -> String {
    let mut result = String::new();
    let mut append = |part: &str, spaced: bool| {
        if spaced && !part.is_empty() && !result.is_empty() {
            result.push(' ');
        }
        result.push_str(part);
    };
    let mut rest = text;
    while !rest.is_empty() {
        let span =
            rest.find('`').and_then(|open| Some((open, open + 2 + rest[open + 1..].find('`')?)));
        let (open, close) = span.unwrap_or((rest.len(), rest.len()));
        let prose = &rest[..open];
        append(&rewrite(prose), prose.starts_with(is_space));
        append(&rest[open..close], prose.ends_with(is_space));
        rest = &rest[close..];
    }
    result.trim_matches(is_space).to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::checks::redact;
    use crate::model::{Location, Severity};

    fn claim(location: &str, description: &str) -> Claim {
        Claim {
            category: redact("Security|Auth"),
            suggestion: redact("Call  checkUser before `DB.Get`, As HTTP Does."),
            ..Claim::new(Severity::P1, Location::parse(location), redact(description))
        }
    }

    const TEXT: &str = "P1: The `userId`  must be checked at line 12, found at 3 seconds.";

    fn ack() -> MmrAck {
        MmrAck::of(&claim("Src/App.ts:12-14", TEXT), "known", jiff::Timestamp::UNIX_EPOCH)
    }

    #[test]
    fn the_key_is_the_one_that_mmr_computes() {
        assert_eq!(ack().finding_key, "481c6f737412dcf9ed2b958b8a08ef6804eb001c");
        assert_eq!(ack().normalized_location, "src/app.ts");
        assert_eq!(ack().description_shingle[..2], ["the  ", "he  `"]);
        assert_eq!(ack().created_at, "1970-01-01T00:00:00.000Z");
    }

    #[test]
    fn an_ack_covers_close_wording_in_its_own_file() {
        let close = "The `userId` should be checked, found at 3 seconds!";
        assert!(ack().covers(&claim("src/app.ts:90", TEXT)));
        assert!(ack().covers(&claim("src/app.ts", close)));
        assert!(!ack().covers(&claim("src/other.ts:12", TEXT)));
        assert!(!ack().covers(&claim("src/app.ts:12", "The `userId` is logged.")));
    }

    #[test]
    fn an_absent_reason_is_left_out_and_read_back() {
        let ack = MmrAck { reason: None, ..ack() };
        let json = serde_json::to_string(&ack).unwrap();
        assert!(!json.contains("reason"));
        assert_eq!(serde_json::from_str::<MmrAck>(&json).unwrap(), ack);
    }
}
