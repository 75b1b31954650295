//! Paths inside a repository, kept as bytes until they are displayed.

use std::fmt::{self, Write};

use bstr::ByteSlice;
use serde::{Deserialize, Serialize};

/// Relative to the root, with `/` between components. It is displayed and stored as git quotes it.
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(into = "String", from = "String")]
pub struct RepoPath(Vec<u8>);

impl RepoPath {
    pub fn new(bytes: impl Into<Vec<u8>>) -> Self {
        Self(bytes.into())
    }

    pub fn as_bytes(&self) -> &[u8] {
        &self.0
    }

    pub fn to_str_lossy(&self) -> std::borrow::Cow<'_, str> {
        self.0.to_str_lossy()
    }

    /// As one word of a command that the user may paste.
    pub fn for_shell(&self) -> String {
        shlex::try_quote(&self.to_str_lossy()).map_or_else(|_| self.to_string(), String::from)
    }

    pub fn file_name(&self) -> &[u8] {
        self.0.rsplit_once_str("/").map_or(&self.0, |(_, name)| name)
    }

    /// In lower case and without its dot; empty if there is none.
    pub fn extension(&self) -> String {
        let extension = self.file_name().rsplit_once_str(".").map_or(&[][..], |(_, end)| end);
        extension.to_str_lossy().to_ascii_lowercase()
    }

    /// The directory that holds it. The root is the empty path, and has no parent.
    pub fn parent(&self) -> Option<Self> {
        let directory = self.0.rsplit_once_str("/").map_or(&[][..], |(directory, _)| directory);
        (!self.0.is_empty()).then(|| Self::new(directory))
    }

    pub fn join(&self, name: impl AsRef<[u8]>) -> Self {
        let separator: &[u8] = if self.0.is_empty() { b"" } else { b"/" };
        Self([&self.0, separator, name.as_ref()].concat())
    }

    /// Whether this is `other`, or lies under it.
    pub fn is_within(&self, other: &Self) -> bool {
        other.0.is_empty()
            || self.0.strip_prefix(&other.0[..]).is_some_and(|rest| matches!(rest, [] | [b'/', ..]))
    }
}

impl fmt::Display for RepoPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let special = |c: char| c.is_control() || c == '"' || c == '\\';
        if let Some(plain) = self.0.to_str().ok().filter(|text| !text.contains(special)) {
            return f.pad(plain);
        }
        f.write_char('"')?;
        for &byte in &self.0 {
            match byte {
                b'"' | b'\\' => write!(f, "\\{}", byte as char)?,
                b' '..=b'~' => f.write_char(byte as char)?,
                _ => write!(f, "\\{byte:03o}")?,
            }
        }
        f.write_char('"')
    }
}

impl fmt::Debug for RepoPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// Reads a path as it is displayed.
impl From<&str> for RepoPath {
    fn from(text: &str) -> Self {
        let Some(quoted) = text.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')) else {
            return Self::new(text);
        };
        let (mut bytes, mut rest) = (Vec::new(), quoted.as_bytes());
        loop {
            let (byte, after) = match rest {
                [b'\\', a @ b'0'..=b'3', b @ b'0'..=b'7', c @ b'0'..=b'7', after @ ..] => {
                    (((a - b'0') << 6) | ((b - b'0') << 3) | (c - b'0'), after)
                }
                [b'\\', byte, after @ ..] | [byte, after @ ..] => (*byte, after),
                [] => return Self(bytes),
            };
            bytes.push(byte);
            rest = after;
        }
    }
}

impl From<String> for RepoPath {
    fn from(text: String) -> Self {
        text.as_str().into()
    }
}

impl From<RepoPath> for String {
    fn from(path: RepoPath) -> Self {
        path.to_string()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    proptest::proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn any_path_survives_display_and_holds_no_control_character(bytes: Vec<u8>) {
            let shown = RepoPath::new(bytes.clone()).to_string();
            assert!(!shown.contains(char::is_control));
            assert_eq!(RepoPath::from(shown).as_bytes(), bytes);
        }
    }
}
