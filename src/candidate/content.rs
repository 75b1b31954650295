//! Deciding from a file's bytes whether it is text, and getting that text.

use bstr::ByteSlice;

use crate::checks::{Scanned, scan};
use crate::error::Result;
use crate::git::Objects;
use crate::model::{Content, Digest, ObjectId, Redacted, RepoPath, Side, sized};

/// No larger file is opened.
pub const LARGEST_FILE: usize = 32_000_000;

/// As far as git looks for a NUL byte.
pub const SNIFFED_BYTES: usize = 8_000;

/// Files with these endings are code or its configuration, whatever bytes they hold.
const SOURCE_EXTENSIONS: &str = "asm astro bash bat c cc cfg cjs clj cljs cmake cmd conf cpp cs css \
    cts cu cxx dart el elm erb erl ex exs fish fs go gradle graphql groovy h hcl hh hpp hs htm html \
    ini ipynb java jl js json jsx kt kts less lisp lua m mjs mk ml mm mts nim nix php pl pm proto \
    ps1 psm1 py pyi pyx r rake rb rs s sass scala scm scss sh sol sql svelte swift tcl tf toml ts \
    tsx vb vbs vue xml yaml yml zig zsh";

pub fn is_source(path: &RepoPath) -> bool {
    let (extension, name) = (path.extension(), path.file_name());
    SOURCE_EXTENSIONS.split(' ').any(|each| each == extension)
        || ["Makefile", "Dockerfile", "Gemfile", "Rakefile"].iter().any(|n| name.starts_with_str(n))
}

pub fn is_binary(path: &RepoPath, content: &[u8]) -> bool {
    let start = &content[..content.len().min(SNIFFED_BYTES)];
    let is_text = start.starts_with(b"#!") || encoding_rs::Encoding::for_bom(start).is_some();
    start.contains(&0) && !is_text && !is_source(path)
}

pub fn binary(id: Digest) -> Content {
    Content::LeftOut { reason: "binary".to_owned(), id }
}

pub fn too_large(bytes: u64, id: Digest) -> Content {
    Content::Unreadable { reason: format!("{} is too large to open", sized(bytes)), bytes, id }
}

/// NUL bytes are dropped: then none can hide code, and UTF-16 shows its ASCII.
pub fn scan_bytes(content: &[u8]) -> Scanned {
    scan(&String::from_utf8_lossy(content).replace('\0', ""))
}

/// A blob as reviewers would see it.
pub fn redacted_text(objects: &Objects, blob: &ObjectId) -> Result<Option<Redacted>> {
    if objects.size(blob)? > LARGEST_FILE {
        return Ok(None);
    }
    Ok(Some(scan_bytes(&objects.blob(blob)?).text))
}

/// Where Git LFS keeps the content that this pointer stands for, under the git directory.
fn lfs_object(content: &[u8]) -> Option<String> {
    let pointer = content.to_str().ok().filter(|text| text.len() < 200)?;
    let lines: Vec<_> = pointer.lines().collect();
    let ["version https://git-lfs.github.com/spec/v1", oid, size] = lines[..] else { return None };
    size.strip_prefix("size ")?.parse::<u64>().ok()?;
    let id = ObjectId::parse(oid.strip_prefix("oid sha256:")?)?.to_string();
    Some(format!("lfs/objects/{}/{}/{id}", &id[..2], &id[2..4]))
}

/// One side of a changed file.
pub enum Loaded {
    Bytes(Vec<u8>),
    Submodule,
    Huge(usize),
    InLfs,
}

impl Loaded {
    pub fn instead(self, path: &RepoPath, id: Digest) -> Content {
        let left_out = |reason: String| Content::LeftOut { reason, id };
        match (self, is_source(path)) {
            (Self::Huge(bytes), true) => too_large(bytes as u64, id),
            (Self::Huge(bytes), false) => left_out(format!("{} of data", sized(bytes as u64))),
            (Self::InLfs, true) => {
                let reason = "its content is in Git LFS; run `git lfs fetch`".to_owned();
                Content::Unreadable { reason, bytes: 0, id }
            }
            (Self::InLfs, false) => left_out("stored in Git LFS".to_owned()),
            (Self::Submodule | Self::Bytes(_), _) => left_out("a submodule's commit".to_owned()),
        }
    }
}

pub fn load(objects: &Objects, path: &RepoPath, side: &Option<Side>) -> Result<Loaded> {
    let Some(Side { mode, blob: Some(blob) }) = side else { return Ok(Loaded::Bytes(Vec::new())) };
    if *mode == Side::SUBMODULE {
        return Ok(Loaded::Submodule);
    }
    let size = objects.size(blob)?;
    if size > LARGEST_FILE {
        return Ok(Loaded::Huge(size));
    }
    let bytes = objects.blob(blob)?;
    let Some(stored) = lfs_object(&bytes) else { return Ok(Loaded::Bytes(bytes)) };
    // Code must not escape review by moving into LFS.
    let stored = objects.repo.common_dir.join(stored);
    let fits = std::fs::metadata(&stored).is_ok_and(|file| file.len() <= LARGEST_FILE as u64);
    let real = (fits && is_source(path)).then(|| std::fs::read(&stored).ok()).flatten();
    Ok(real.map_or(Loaded::InLfs, Loaded::Bytes))
}
