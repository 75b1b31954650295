//! Guidelines and attributes, read from the trusted side so that a change cannot supply its own.

use std::collections::HashMap;
use std::sync::Arc;

use globset::GlobMatcher;

use super::exclude::{anchored, glob};
use crate::checks::redact;
use crate::error::Result;
use crate::git::Objects;
use crate::model::{Digest, Guide, ObjectId, RepoPath, Side};

/// Guidelines go with every call, so a longer file is cut here and says so.
const LONGEST_GUIDE: usize = 40_000;

#[derive(Default)]
struct Directory {
    guide: Option<Arc<Guide>>,
    /// The `linguist-generated` rules here and above, weakest first.
    generated: Vec<(GlobMatcher, bool)>,
}

pub struct Trusted<'a> {
    objects: &'a Objects<'a>,
    commit: Option<&'a ObjectId>,
    directories: HashMap<RepoPath, Arc<Directory>>,
}

impl<'a> Trusted<'a> {
    pub fn new(objects: &'a Objects<'a>, commit: Option<&'a ObjectId>) -> Self {
        Self { objects, commit, directories: HashMap::new() }
    }

    pub fn guide(&mut self, path: &RepoPath) -> Result<Option<Arc<Guide>>> {
        Ok(self.holding(path)?.guide.clone())
    }

    pub fn is_generated(&mut self, path: &RepoPath) -> Result<bool> {
        let file = crate::unix::path_from_bytes(path.as_bytes());
        let directory = self.holding(path)?;
        let rule = directory.generated.iter().rfind(|(glob, _)| glob.is_match(file));
        Ok(rule.is_some_and(|(_, set)| *set))
    }

    fn holding(&mut self, path: &RepoPath) -> Result<Arc<Directory>> {
        let Some(at) = path.parent() else { return Ok(Arc::default()) };
        if let Some(known) = self.directories.get(&at) {
            return Ok(known.clone());
        }
        let above = self.holding(&at)?;
        let (mut guide, mut generated) = (above.guide.clone(), above.generated.clone());
        let found =
            self.commit.map(|commit| self.objects.entry(commit, &at)).transpose()?.flatten();
        let tree = found.filter(|side| side.mode == Side::DIRECTORY).and_then(|side| side.blob);
        let text = |name: &str| -> Result<Option<String>> {
            let bytes =
                tree.as_ref().map(|tree| self.objects.read(tree, &name.into())).transpose()?;
            Ok(bytes.flatten().map(|bytes| encoding_rs::UTF_8.decode(&bytes).0.into()))
        };
        for name in ["CLAUDE.md", "AGENTS.md"] {
            if let Some(text) = text(name)? {
                guide = Some(Arc::new(new_guide(at.join(name), &text)));
            }
        }
        let attributes = text(".gitattributes")?.unwrap_or_default();
        generated.extend(attributes.lines().filter_map(|line| generated_rule(&at, line)));
        let directory = Arc::new(Directory { guide, generated });
        self.directories.insert(at, directory.clone());
        Ok(directory)
    }
}

fn new_guide(path: RepoPath, text: &str) -> Guide {
    let mut text = redact(text);
    if text.len() > LONGEST_GUIDE {
        let start = &text[..text.floor_char_boundary(LONGEST_GUIDE)];
        text = redact(&format!("{start}\n(The rest of the guidelines is left out.)\n"));
    }
    Guide { path, id: Digest::of([text.as_str()]), text }
}

fn generated_rule(directory: &RepoPath, line: &str) -> Option<(GlobMatcher, bool)> {
    let mut words = line.split_whitespace();
    let pattern = words.next().filter(|pattern| !pattern.starts_with('#'))?;
    let set = words.rev().find_map(|attribute| match attribute {
        "linguist-generated" | "linguist-generated=true" => Some(true),
        "-linguist-generated" | "!linguist-generated" | "linguist-generated=false" => Some(false),
        _ => None,
    })?;
    let under = RepoPath::new(globset::escape(&directory.to_str_lossy())).join(anchored(pattern));
    Some((glob(&under.to_str_lossy()).ok()?.compile_matcher(), set))
}
