//! Reads a diff that the user supplies as text.

use bstr::ByteSlice;
use diffy::patch_set::{FileMode, FileOperation, FilePatch, ParseOptions, PatchSet};

use super::content::scan_bytes;
use super::hunks::PatchBuilder;
use crate::checks::{Scanned, redact};
use crate::error::{Error, Result};
use crate::model::{FileChange, Line, LineKind, Patch, RepoPath, Side};

pub struct Supplied {
    pub patch: Patch,
    pub is_binary: bool,
    /// The hunks' text on each side. The new side's secrets have the file's line numbers.
    pub old: Scanned,
    pub new: Scanned,
}

fn not_a_diff(reason: impl std::fmt::Display) -> Error {
    Error::new(
        format!("this is not a unified diff: {reason}"),
        "pipe in `git diff --no-color`, or review files by name: `mmr-hooks review PATH`",
    )
}

pub fn parse(bytes: &[u8]) -> Result<Vec<Supplied>> {
    let mut text = encoding_rs::UTF_8.decode(bytes).0.into_owned();
    if text.trim().is_empty() {
        return Ok(Vec::new());
    }
    // Git ends its own lines with LF, so a CR on a header means that all lines were converted.
    let is_header = |line: &&str| line.starts_with("@@ -") || line.starts_with("diff --git ");
    if text.split('\n').find(is_header).is_some_and(|line| line.ends_with('\r')) {
        text = text.replace("\r\n", "\n");
    }
    if !text.ends_with('\n') {
        text.push('\n');
    }
    let is_git = text.lines().any(|line| line.starts_with("diff --git "));
    let options = if is_git { ParseOptions::gitdiff() } else { ParseOptions::unidiff() };
    let files = PatchSet::parse_bytes(text.as_bytes(), options).collect::<Result<Vec<_>, _>>();
    let files: Vec<_> = files.map_err(not_a_diff)?.iter().map(convert).collect();

    // The parser passes over what it does not know, and nothing may pass unread.
    let hunks: usize = files.iter().map(|file| file.patch.hunks.len()).sum();
    let written = text.lines().filter(|line| line.starts_with("@@ -") || line.starts_with("@@@ -"));
    if files.is_empty() || hunks < written.count() {
        return Err(not_a_diff("some or all of it has no `---` and `+++` header that can be read"));
    }
    let added: usize = files.iter().map(|file| file.patch.added().count()).sum();
    let after_first_hunk = text.lines().skip_while(|line| !line.starts_with("@@ -"));
    let is_mail = text.starts_with("From ");
    let written =
        after_first_hunk.filter(|line| line.starts_with('+') && !line.starts_with("+++ "));
    if !is_mail && added < written.count() {
        return Err(not_a_diff("a hunk has more lines than its `@@` header says"));
    }
    Ok(files)
}

fn convert(file: &FilePatch<[u8]>) -> Supplied {
    let path = |name: &[u8], prefix: &str| {
        let name = name.strip_prefix(prefix.as_bytes()).unwrap_or(name);
        RepoPath::new(name.strip_prefix(b"./").unwrap_or(name).trim_start_with(|c| c == '/'))
    };
    let side = |mode: Option<&FileMode>| {
        let mode = match mode {
            Some(FileMode::Executable) => Side::EXECUTABLE,
            Some(FileMode::Symlink) => Side::SYMLINK,
            Some(FileMode::Gitlink) => Side::SUBMODULE,
            Some(FileMode::Regular) | None => Side::FILE,
        };
        Some(Side { mode, blob: None })
    };
    let (old, new) = (side(file.old_mode()), side(file.new_mode()));
    let (path, renamed_from, old, new) = match file.operation() {
        FileOperation::Create(name) => (path(name, "b/"), None, None, new),
        FileOperation::Delete(name) => (path(name, "a/"), None, old, None),
        FileOperation::Modify { modified, .. } => (path(modified, "b/"), None, old, new),
        FileOperation::Rename { from, to } => (path(to, ""), Some(path(from, "")), old, new),
        FileOperation::Copy { to, .. } => (path(to, ""), None, old, new),
    };
    let hunks = file.patch().as_text().map_or(&[][..], |text| text.hunks());
    fn parts<'a>(line: &diffy::Line<'a, [u8]>) -> (LineKind, &'a [u8]) {
        match *line {
            diffy::Line::Context(text) => (LineKind::Context, text),
            diffy::Line::Insert(text) => (LineKind::Added, text),
            diffy::Line::Delete(text) => (LineKind::Removed, text),
        }
    }

    // Each side is redacted as a whole, since a private key spans lines.
    let scan_side = |absent| {
        let lines = hunks.iter().flat_map(|hunk| hunk.lines()).map(parts);
        let text: Vec<_> =
            lines.filter(|(kind, _)| *kind != absent).map(|(_, text)| text).collect();
        scan_bytes(&text.concat())
    };
    let (old_text, new_text) = (scan_side(LineKind::Added), scan_side(LineKind::Removed));
    let mut shown = [&old_text, &new_text].map(|side| side.text.split_inclusive('\n'));

    let mut builder = PatchBuilder::new(FileChange { path, renamed_from, old, new });
    for hunk in hunks {
        builder.start_hunk(hunk.function_context().unwrap_or_default().to_str_lossy().trim());
        let first = |range: diffy::HunkRange| {
            u32::try_from(range.start() + usize::from(range.is_empty())).unwrap_or(1).min(1 << 30)
        };
        let (mut old, mut new) = (first(hunk.old_range()), first(hunk.new_range()));
        for (kind, exact) in hunk.lines().iter().map(parts) {
            let before = if kind == LineKind::Added { None } else { shown[0].next() };
            let after = if kind == LineKind::Removed { None } else { shown[1].next() };
            let text = redact(after.or(before).unwrap_or_default());
            builder.push(Line { kind, old, new, text }, exact);
            old += u32::from(kind != LineKind::Added);
            new += u32::from(kind != LineKind::Removed);
        }
    }
    let patch = builder.finish();
    let mut new = new_text;
    let numbers: Vec<_> = patch.lines.iter().filter(|l| l.kind != LineKind::Removed).collect();
    for secret in &mut new.secrets {
        let line = numbers.get(*secret.lines.start() as usize - 1).map_or(1, |line| line.new);
        secret.lines = line..=line;
    }
    Supplied { is_binary: file.patch().is_binary(), patch, old: old_text, new }
}
