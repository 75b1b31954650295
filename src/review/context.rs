//! Chooses the lines of other patches that go along with a call, so that a break across files is seen.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::ops::Range;

use super::coverage::Coverage;
use super::question::Part;
use super::relations::{Links, Name, Vocabulary, names_in};
use crate::candidate::outline::{Declared, declared};
use crate::model::{LineKind, Patch};

/// Lines shown around a use of a name, and after its declaration.
const AROUND: usize = 2;
const BODY: usize = 12;

/// A patch this small is shown whole.
const SMALL: usize = 500;

/// Weak links get this much room, or a tenth of what is under review if that is more.
const WEAK_BYTES: usize = 800;

/// Also fills in each part's `shown_with`.
pub fn gather(
    coverage: &Coverage,
    parts: &mut [Part],
    limit: usize,
) -> Vec<(usize, Vec<Range<usize>>)> {
    let scene = coverage.scene;
    let is_whole =
        |part: &Part| part.delta().is_none() && part.span == scene.patch(part.file).whole();
    let whole: HashSet<_> =
        parts.iter().filter(|part| is_whole(part)).map(|part| part.file).collect();

    let mut links = Links::new();
    for part in parts.iter() {
        let since =
            part.since.as_ref().map(|delta| Vocabulary::of(&delta.patch, delta.patch.whole()));
        let mut interest = since.unwrap_or_default();
        if part.delta().is_none() {
            interest = interest.joined(&Vocabulary::of(scene.patch(part.file), part.span.clone()));
        }
        for (file, link) in
            scene.relations().linked_to(&interest, is_whole(part).then_some(part.file))
        {
            let all = links.entry(file).or_default();
            all.strong.extend(link.strong);
            all.weak.extend(link.weak);
        }
    }
    links.retain(|file, _| !whole.contains(file));

    let mut chosen = BTreeMap::<usize, BTreeSet<usize>>::new();
    let reviewed: usize = parts.iter().map(|part| part.bytes(scene)).sum();
    for (strong, mut room) in
        [(true, limit / 2), (false, WEAK_BYTES.max(reviewed / 10).min(limit / 8))]
    {
        let mut wanted: Vec<_> = links
            .iter()
            .map(|(&file, l)| (file, if strong { &l.strong } else { &l.weak }))
            .collect();
        wanted.retain(|(_, names)| !names.is_empty());
        wanted.sort_by_key(|(_, names)| std::cmp::Reverse(names.len()));
        let count = wanted.len();
        for (turn, (file, names)) in wanted.into_iter().enumerate() {
            let patch = scene.patch(file);
            let part = parts.iter().find(|part| part.file == file);
            // No one patch may crowd out those after it.
            let mut share = (room / (count - turn)).max(SMALL).min(room);
            for window in windows(patch, &names.iter().copied().collect(), part, share > 0) {
                let have = chosen.get(&file);
                let new: Vec<_> =
                    window.filter(|at| have.is_none_or(|have| !have.contains(at))).collect();
                let header = if have.is_none() { patch.bytes_in(0..0) } else { 0 };
                let size =
                    header + new.iter().map(|&at| patch.lines[at].text.len() + 1).sum::<usize>();
                if size <= share {
                    (share, room) = (share - size, room - size);
                    chosen.entry(file).or_default().extend(new);
                }
            }
        }
    }

    let shown: HashSet<_> =
        chosen.keys().copied().chain(parts.iter().map(|part| part.file)).collect();
    for part in parts {
        let before = part.delta().into_iter().flat_map(|delta| coverage.valid(part.file, delta.of));
        let before: HashSet<_> =
            before.flat_map(|reading| &reading.shown_with).map(|each| &each.path).collect();
        let beside = scene.relations().of(part.file).iter().filter(|(other, link)| {
            link.is_strong()
                || shown.contains(other)
                || before.contains(scene.patch(**other).path())
        });
        part.shown_with = beside.map(|(&other, _)| scene.version(other)).collect();
    }
    chosen.into_iter().map(|(file, lines)| (file, spans(lines))).collect()
}

/// The stretches of a patch around these names, less what `part` already shows of it.
fn windows(
    patch: &Patch,
    names: &BTreeSet<Name>,
    part: Option<&Part>,
    has_room: bool,
) -> Vec<Range<usize>> {
    if !has_room {
        return Vec::new();
    }
    if part.is_none() && patch.bytes() <= SMALL {
        return vec![patch.whole()];
    }
    let delta = part.and_then(Part::delta).map(|delta| &delta.patch);
    let in_delta = delta.iter().flat_map(|delta| &delta.lines);
    let in_delta: HashSet<_> =
        in_delta.map(|line| (line.kind == LineKind::Removed, line.text.as_str())).collect();
    let is_shown = |at: usize| match part {
        Some(_) if delta.is_some() => {
            let line = &patch.lines[at];
            in_delta.contains(&(line.kind == LineKind::Removed, line.text.as_str()))
        }
        Some(part) => part.span.contains(&at),
        None => false,
    };
    let uses = |text: &str| names_in(text).any(|name| names.contains(&name));
    let mut found = Vec::new();
    for (hunk, signature) in patch.hunk_spans() {
        if part.is_none() && uses(signature) {
            found.push(hunk.start..hunk.end.min(hunk.start + BODY));
        }
        for at in hunk.clone().filter(|&at| !is_shown(at)) {
            let text = &patch.lines[at].text;
            let declares = declared(text)
                .filter(|each| Name::of(each.name()).is_some_and(|n| names.contains(&n)));
            let is_changed = patch.lines[at].kind != LineKind::Context;
            if declares.is_some() && (is_changed || part.is_none()) || is_changed && uses(text) {
                let after =
                    if matches!(declares, Some(Declared::Block(_))) { BODY } else { AROUND };
                found.push(at.saturating_sub(AROUND).max(hunk.start)..hunk.end.min(at + 1 + after));
            }
        }
    }
    found
}

fn spans(lines: BTreeSet<usize>) -> Vec<Range<usize>> {
    let mut spans: Vec<Range<usize>> = Vec::new();
    for at in lines {
        match spans.last_mut() {
            Some(last) if last.end == at => last.end += 1,
            _ => spans.push(at..at + 1),
        }
    }
    spans
}
