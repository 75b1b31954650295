//! A scratch repository made from a prompt's diff, for reviewers that take no prompt.
//!
//! They see the same redacted lines as everyone else, at their true line numbers, and no others.

use std::collections::BTreeMap;
use std::path::{Component, Path};

use crate::context::Context;
use crate::error::{Error, OnFile, Result};
use crate::git::Git;
use crate::unix::path_from_bytes;

type Files = BTreeMap<Vec<u8>, Vec<String>>;

/// Commits the old side to `main` in `cx.cwd`, and stages the new side.
pub fn stage(prompt: &str, cx: &Context) -> Result<()> {
    let git = |args: &[&str]| {
        let sealed =
            Git::as_user(cx).env("GIT_CONFIG_GLOBAL", "/dev/null").env("GIT_CONFIG_NOSYSTEM", "1");
        let settings =
            ["core.hooksPath=/dev/null", "user.name=mmr-hooks", "user.email=mmr-hooks@localhost"];
        sealed.args(settings.iter().flat_map(|setting| ["-c", setting])).args(args).bytes()
    };
    let [old, new] = sides(prompt)?;
    git(&["init", "--quiet", "--template=", "--initial-branch=main"])?;
    write(&old, &cx.cwd)?;
    git(&["add", "--force", "--all"])?;
    git(&["commit", "--quiet", "--allow-empty", "--message=Base"])?;
    git(&["rm", "-r", "--quiet", "--ignore-unmatch", "."])?;
    write(&new, &cx.cwd)?;
    git(&["add", "--force", "--all"]).map(drop)
}

fn write(files: &Files, root: &Path) -> Result<()> {
    for (name, lines) in files {
        let name = path_from_bytes(name);
        let is_plain =
            |part| matches!(part, Component::Normal(p) if !p.eq_ignore_ascii_case(".git"));
        if !name.components().all(is_plain) {
            let message =
                format!("the diff names `{}`, which is outside a work tree", name.display());
            return Err(Error::new(message, "leave that file out of the review"));
        }
        let path = root.join(name);
        std::fs::create_dir_all(path.parent().unwrap_or(root)).on("create", &path)?;
        std::fs::write(&path, lines.join("\n") + "\n").on("write", &path)?;
    }
    Ok(())
}

fn sides(prompt: &str) -> Result<[Files; 2]> {
    /// Past this, padding a file out to a hunk's line would cost more than the review.
    const LAST_LINE: usize = 1_000_000;
    let mut sides = [Files::new(), Files::new()];
    for text in prompt.split("\ndiff --git ").skip(1) {
        let text = format!("diff --git {}\n", diff_part(text));
        let options = diffy::patch_set::ParseOptions::gitdiff();
        for file in diffy::patch_set::PatchSet::parse_bytes(text.as_bytes(), options) {
            use diffy::patch_set::FileOperation::{Copy, Create, Delete, Modify, Rename};
            let file = file.map_err(|error| {
                Error::new(format!("could not stage the diff: {error}"), "use another reviewer")
            })?;
            let operation = match file.operation() {
                moved @ (Rename { .. } | Copy { .. }) => moved.clone(),
                other => other.strip_prefix(1),
            };
            let names = match &operation {
                Create(name) => [None, Some(name)],
                Delete(name) => [Some(name), None],
                Modify { original: from, modified: to }
                | Rename { from, to }
                | Copy { from, to } => [Some(from), Some(to)],
            };
            let hunks = file.patch().as_text().map_or(&[][..], |patch| patch.hunks());
            for (side, name) in names.into_iter().enumerate() {
                let Some(name) = name else { continue };
                let lines = sides[side].entry(name.to_vec()).or_default();
                for hunk in hunks {
                    let start = [hunk.old_range(), hunk.new_range()][side].start();
                    lines.resize(
                        start.saturating_sub(1).min(LAST_LINE).max(lines.len()),
                        String::new(),
                    );
                    let texts = hunk.lines().iter().filter_map(|line| match (line, side) {
                        (diffy::Line::Context(text), _)
                        | (diffy::Line::Delete(text), 0)
                        | (diffy::Line::Insert(text), 1) => Some(String::from_utf8_lossy(text)),
                        _ => None,
                    });
                    lines.extend(texts.map(|text| text.trim_end_matches('\n').to_owned()));
                }
            }
        }
    }
    Ok(sides)
}

/// One file's diff, without the prompt's own words after its last hunk.
fn diff_part(text: &str) -> String {
    let mut in_hunks = false;
    let lines = text.split('\n').take_while(|line| {
        in_hunks |= line.starts_with("@@");
        !in_hunks || line.starts_with(['@', ' ', '+', '-', '\\'])
    });
    lines.collect::<Vec<_>>().join("\n")
}
