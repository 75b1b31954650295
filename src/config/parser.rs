//! A channel's `output_parser`, checked and ready to use.

use regex::{Regex, RegexBuilder};
use serde_json::Value;

use super::channel_file::{Groups, ParserFile, ParserKind};
use super::values::{NameOr, suggest};
use crate::model::Severity;

/// mmr tells these apart; one reader here takes all their forms.
const NAMES: [&str; 4] = ["default", "default-last", "gemini", "doc-conformance"];

#[derive(Debug, Clone)]
pub enum Parser {
    Default,
    Unwrap { path: JsonPath, incomplete: Option<Incomplete>, then: Box<Parser> },
    Lines(LinePattern),
}

#[derive(Debug, Clone)]
pub struct Incomplete {
    pub status: JsonPath,
    pub values: Vec<String>,
    pub message: String,
}

#[derive(Debug, Clone)]
pub struct LinePattern {
    pub regex: Regex,
    pub groups: Groups,
    pub default_severity: Severity,
}

impl Parser {
    pub(super) fn new(written: Option<&NameOr<ParserFile>>) -> Result<Self, String> {
        let file = match written {
            None => return Ok(Self::Default),
            Some(NameOr::Name(name)) if NAMES.contains(&name.as_str()) => return Ok(Self::Default),
            Some(NameOr::Name(name)) => {
                return Err(format!("there is no parser `{name}`; {}", suggest(name, NAMES)));
            }
            Some(NameOr::Table(file)) => file,
        };
        match file.kind.ok_or("the parser needs a `kind`: unwrap-jsonpath or regex-findings")? {
            ParserKind::RegexFindings => LinePattern::new(file).map(Self::Lines),
            ParserKind::UnwrapJsonpath => Ok(Self::Unwrap {
                path: JsonPath::new(file.wrap.as_deref().ok_or("the parser needs `wrap`")?)?,
                incomplete: match file.incomplete.clone() {
                    None => None,
                    Some(guard) => Some(Incomplete {
                        status: JsonPath::new(&guard.status_path)?,
                        values: guard.values,
                        message: guard.message.unwrap_or_default(),
                    }),
                },
                then: Box::new(Self::new(file.then.as_deref())?),
            }),
        }
    }

    pub fn is_for_linter(&self) -> bool {
        match self {
            Self::Default => false,
            Self::Unwrap { then, .. } => then.is_for_linter(),
            Self::Lines(_) => true,
        }
    }
}

impl LinePattern {
    fn new(file: &ParserFile) -> Result<Self, String> {
        let groups = file.fields.ok_or("the parser needs `fields`")?;
        let flags = file.flags.as_deref().unwrap_or("m");
        let regex = RegexBuilder::new(file.pattern.as_deref().ok_or("the parser needs `pattern`")?)
            .case_insensitive(flags.contains('i'))
            .multi_line(flags.contains('m'))
            .dot_matches_new_line(flags.contains('s'))
            .crlf(true)
            .build()
            .map_err(|error| error.to_string())?;
        let last = [groups.severity, groups.category, groups.suggestion, groups.id]
            .into_iter()
            .flatten()
            .fold(groups.location.max(groups.description), usize::max);
        if last >= regex.captures_len() {
            return Err(format!("`fields` names group {last}, which the pattern does not have"));
        }
        Ok(Self { regex, groups, default_severity: file.default_severity.unwrap_or(Severity::P2) })
    }
}

/// The part of JSONPath that names one value: `$.choices[0].message`.
#[derive(Debug, Clone)]
pub struct JsonPath {
    pub written: String,
    pointer: String,
}

impl JsonPath {
    fn new(written: &str) -> Result<Self, String> {
        let plain = |c: char| c.is_alphanumeric() || "_-.[]".contains(c);
        let steps = written.strip_prefix('$').filter(|steps| steps.chars().all(plain));
        let steps =
            steps.ok_or_else(|| format!("`{written}` is not a path like `$.items[0].text`"))?;
        let steps = steps.split(['.', '[', ']']).filter(|step| !step.is_empty());
        Ok(Self {
            written: written.to_owned(),
            pointer: steps.flat_map(|step| ["/", step]).collect(),
        })
    }

    pub fn get<'a>(&self, value: &'a Value) -> Option<&'a Value> {
        value.pointer(&self.pointer)
    }
}
