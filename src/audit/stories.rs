//! Splits a file of user stories, and finds the code that bears on each by the words that they share.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use crate::candidate::{AUDIT_BRANCH, patch_between};
use crate::checks::redact;
use crate::error::{Error, Result};
use crate::model::{
    Candidate, Content, Digest, File, FileChange, Guide, Origin, Patch, PatchId, RepoPath, Side,
};

/// A story's code has to fit in one call, to be judged as a whole.
const MOST_BYTES: usize = 80_000;
const MOST_FILES: usize = 12;

/// The parts of a Markdown file: its sections at the level that has stories, or else its list items,
/// or else its paragraphs.
fn split(text: &str) -> Vec<String> {
    let mut in_code = false;
    let mut level = |line: &str| {
        in_code ^= line.starts_with("```");
        line.find(|c| c != '#')
            .filter(|&hashes| !in_code && hashes > 0 && line[hashes..].starts_with(' '))
    };
    let lines: Vec<_> = text.lines().map(|line| (level(line), line)).collect();
    let is_story =
        |line: &str| ["story", "us-", "as a"].iter().any(|mark| line.to_lowercase().contains(mark));
    let at = |level: usize| lines.iter().filter(move |each| each.0 == Some(level));
    let named =
        (1..=6).rev().max_by_key(|&level| at(level).filter(|each| is_story(each.1)).count());
    let level = named.filter(|&level| {
        at(level).any(|each| is_story(each.1)) && (level > 1 || at(1).count() > 1)
    });
    let level = level
        .or_else(|| (1..=6).find(|&level| at(level).count() > 1))
        .or_else(|| at(2).next().map(|_| 2));

    let is_item = |line: &str| {
        line.starts_with("- ")
            || line.starts_with("* ")
            || line.split_once(". ").is_some_and(|(n, _)| n.parse::<u32>().is_ok())
    };
    let has_items = lines.iter().any(|each| is_item(each.1));
    let (mut stories, mut is_inside) = (Vec::<String>::new(), false);
    for &(heading, line) in &lines {
        let (starts, ends) = match level {
            Some(level) => (heading == Some(level), heading.is_some_and(|heading| heading < level)),
            None if has_items => (is_item(line), heading.is_some()),
            None => {
                (!is_inside && heading.is_none() && !line.trim().is_empty(), line.trim().is_empty())
            }
        };
        stories.extend(starts.then(String::new));
        is_inside = starts || (is_inside && !ends);
        stories
            .last_mut()
            .filter(|_| is_inside)
            .into_iter()
            .for_each(|story| *story += &format!("{line}\n"));
    }
    stories
}

/// Lower-case stems of the words in prose and in identifiers.
fn words(text: &str) -> impl Iterator<Item = String> {
    let humps = |word: &str| {
        let mut parts = vec![String::new()];
        for (c, before) in word.chars().zip(std::iter::once('_').chain(word.chars())) {
            parts.extend((c.is_uppercase() && before.is_lowercase()).then(String::new));
            parts.last_mut().into_iter().for_each(|part| part.extend(c.to_lowercase()));
        }
        parts
    };
    let stem = |word: String| word.trim_end_matches('s').chars().take(6).collect();
    text.split(|c: char| !c.is_alphabetic()).flat_map(humps).filter(|word| word.len() > 2).map(stem)
}

pub fn candidates(everything: &Candidate, spec: &RepoPath, text: &str) -> Result<Vec<Candidate>> {
    let stories = split(text);
    if stories.is_empty() {
        return Err(Error::new(
            format!("{spec} holds no story"),
            "give each story a heading, a list item or a paragraph",
        ));
    }
    let wanted: HashSet<_> = words(text).collect();
    let is_code = |patch: &&Arc<Patch>| {
        patch.path() != spec && !["md", "rst", "txt"].contains(&patch.path().extension().as_str())
    };
    let code: Vec<_> = everything.patches().filter(is_code).collect();
    // For each word, the files that have it, and how much it counts there: more in the path.
    let mut index = HashMap::<String, HashMap<usize, f64>>::new();
    for (at, patch) in code.iter().enumerate() {
        let inside = patch.lines.iter().flat_map(|line| words(&line.text)).map(|word| (word, 1.0));
        let named: Vec<_> = words(&patch.path().to_str_lossy()).map(|word| (word, 20.0)).collect();
        for (word, weight) in inside.chain(named).filter(|(word, _)| wanted.contains(word)) {
            *index.entry(word).or_default().entry(at).or_default() += weight;
        }
    }

    let candidate = |story: &String| {
        let mut scores = HashMap::<usize, f64>::new();
        for files in words(story)
            .collect::<std::collections::BTreeSet<_>>()
            .iter()
            .filter_map(|word| index.get(word))
        {
            let rarity = (1.0 + code.len() as f64 / files.len() as f64).ln();
            files.iter().for_each(|(&at, count)| {
                *scores.entry(at).or_default() += rarity * rarity * count.ln_1p()
            });
        }
        let mut ranked: Vec<_> = scores.into_iter().collect();
        ranked.sort_by(|a, b| b.1.total_cmp(&a.1).then(a.0.cmp(&b.0)));
        let (best, mut room) = (ranked.first().map_or(0.0, |each| each.1), MOST_BYTES);
        let fits = |&(rank, (at, score)): &(usize, (usize, f64))| {
            let fits = rank == 0 || (code[at].bytes() <= room && score >= best / 4.0);
            room = if fits { room.saturating_sub(code[at].bytes()) } else { room };
            fits
        };
        let mut chosen: Vec<_> = ranked
            .into_iter()
            .enumerate()
            .filter(fits)
            .take(MOST_FILES)
            .map(|(_, (at, _))| (**code[at]).clone())
            .collect();
        if chosen.is_empty() {
            chosen.push(listing(everything)?);
        }
        Ok(of_story(everything, spec, story, chosen))
    };
    stories.iter().map(candidate).collect()
}

/// With no code in sight, a reviewer is shown the names of the files, and can say that it is missing.
fn listing(everything: &Candidate) -> Result<Patch> {
    let names: String =
        everything.files.iter().take(500).map(|file| format!("{}\n", file.path)).collect();
    let change = FileChange::addition(
        "(no code matches; these are the tracked files)".into(),
        Side { mode: Side::FILE, blob: None },
    );
    patch_between(change, &redact(""), &redact(&names))
}

/// The story and all its code are in each patch's id, so that a change to any has it read again whole.
fn of_story(
    everything: &Candidate,
    spec: &RepoPath,
    story: &str,
    mut patches: Vec<Patch>,
) -> Candidate {
    patches.sort_by(|a, b| a.path().cmp(b.path()));
    let id = Digest::of(patches.iter().map(|patch| patch.id.0).chain([Digest::of([story])]));
    let guide = Arc::new(Guide { path: spec.clone(), text: redact(story), id });
    let file = |mut patch: Patch| {
        patch.id = PatchId(Digest::of([patch.id.0, id]));
        let (path, content) = (
            patch.path().clone(),
            Content::Text { patch: Arc::new(patch), guide: Some(guide.clone()) },
        );
        File { path, origin: Origin::Delivered, in_scope: true, content }
    };
    let branch = format!("{AUDIT_BRANCH}:{}", Digest::of([story]).short());
    let (base, files) = (everything.base.clone(), patches.into_iter().map(file).collect());
    Candidate {
        branch,
        base,
        files,
        hits: Vec::new(),
        settings: Vec::new(),
        crowd: None,
        gates: true,
    }
}

#[cfg(test)]
mod tests {
    use super::split;

    #[test]
    fn stories_are_found_however_the_file_is_laid_out() {
        let layouts = [
            "# User stories\nIntro.\n## Cart\n### US-1: pay\n#### Criteria\n- a\n## Account\n### US-2: log in\n",
            "# Stories\n## Pay\n```\n## not one\n```\n## Log in\nText.\n",
            "# Stories\n\n1. As a buyer I pay\n   - by card\n2. As a buyer I log in\n",
            "As a buyer I pay\nby card.\n\nAs a buyer I log in.\n",
        ];
        for layout in layouts {
            let stories = split(&layout.to_lowercase());
            assert!(
                stories.len() == 2 && stories[0].contains("pay") && stories[1].contains("log in"),
                "{stories:?}"
            );
        }
    }
}
