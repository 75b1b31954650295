//! Groups the findings of several reviewers that report one defect.
//!
//! Each pair gets a score: the cosine of its words, with rare words weighted most, adjusted by
//! where the two point. Groups then grow best pair first, while their mean score holds.

use std::collections::{HashMap, HashSet};

use bstr::ByteSlice;

use super::combine::content;
use super::profile::{Profile, Swap};
use super::words::{Term, Vector};
use crate::model::{Member, RepoPath};

/// The score at which two findings are one.
const THRESHOLD: f32 = 0.2;
/// The cosine that words need when something else speaks against them.
const STRONG: f32 = 0.45;
/// Reviewers miscount lines by about this much.
const NEAR: u32 = 3;
/// The partners kept for each finding, so that memory grows with the findings and not the pairs.
const PARTNERS: usize = 24;

/// Groups of indexes into `members`, each of them one defect. The order of `members` affects
/// nothing but the indexes.
pub fn merge(members: &[Member]) -> Vec<Vec<usize>> {
    let mut order: Vec<_> = (0..members.len()).collect();
    let said = |&at: &usize| (content(&members[at].claim), &members[at].source);
    order.sort_by(|a, b| said(a).cmp(&said(b)).then(members[*a].index.cmp(&members[*b].index)));
    // A source that repeats itself exactly has said one thing.
    let repeats: Vec<_> = order.chunk_by(|a, b| said(a) == said(b)).collect();
    let findings = Findings::of(repeats.iter().map(|same| &members[same[0]]).collect());
    let indexes = |group: Vec<usize>| group.iter().flat_map(|&at| repeats[at]).copied().collect();
    findings.groups().into_iter().map(indexes).collect()
}

struct Findings<'a> {
    members: Vec<&'a Member>,
    profiles: Vec<Profile<'a>>,
    vectors: Vec<Vector>,
}

impl<'a> Findings<'a> {
    fn of(members: Vec<&'a Member>) -> Self {
        let profiles: Vec<_> = members.iter().map(|member| Profile::of(&member.claim)).collect();
        let mut uses: HashMap<Term, f32> = HashMap::new();
        for (term, _) in profiles.iter().flat_map(|profile| profile.text.iter()) {
            *uses.entry(term).or_default() += 1.0;
        }
        // A handful of findings says little about which words are rare, so the count is padded. A
        // word used once is no rarer than one that a pair shares.
        let rarity = |term| (1.0 + (members.len() as f32 + 20.0) / uses[&term].max(2.0)).ln();
        let vectors = profiles.iter().map(|profile| profile.text.unit(rarity)).collect();
        Self { members, profiles, vectors }
    }

    /// `None` if the two cannot be in one group.
    fn score(&self, a: usize, b: usize, words: f32) -> Option<f32> {
        let differ = self.members[a].source != self.members[b].source;
        differ.then(|| score(&self.profiles[a], &self.profiles[b], words))?
    }

    /// The pairs that reach the threshold, best first.
    fn pairs(&self) -> Vec<(f32, usize, usize)> {
        let best_first = |x: &(f32, usize, usize), y: &(f32, usize, usize)| {
            y.0.total_cmp(&x.0).then((x.2 - x.1, x.1).cmp(&(y.2 - y.1, y.1)))
        };
        let mut users: HashMap<Term, Vec<(usize, f32)>> = HashMap::new();
        let mut pairs = Vec::new();
        for (b, vector) in self.vectors.iter().enumerate() {
            let mut cosines = vec![0.0; b];
            for (term, weight) in vector.iter() {
                let users = users.entry(term).or_default();
                users.iter().for_each(|&(a, theirs)| cosines[a] += weight * theirs);
                users.push((b, weight));
            }
            let scored = (0..b).filter_map(|a| Some((self.score(a, b, cosines[a])?, a, b)));
            let mut partners: Vec<_> = scored.filter(|(score, ..)| *score >= THRESHOLD).collect();
            if partners.len() > PARTNERS {
                partners.select_nth_unstable_by(PARTNERS, best_first);
            }
            pairs.extend(partners.into_iter().take(PARTNERS));
        }
        pairs.sort_by(best_first);
        pairs
    }

    fn belong_together(&self, left: &[usize], right: &[usize]) -> bool {
        let pairs = left.iter().flat_map(|&a| right.iter().map(move |&b| (a, b)));
        let total: Option<f32> =
            pairs.map(|(a, b)| self.score(a, b, self.vectors[a].dot(&self.vectors[b]))).sum();
        total.is_some_and(|total| total >= THRESHOLD * (left.len() * right.len()) as f32)
    }

    fn groups(&self) -> Vec<Vec<usize>> {
        let mut group_of: Vec<_> = (0..self.members.len()).collect();
        let mut groups: Vec<_> = group_of.iter().map(|&at| vec![at]).collect();
        let mut tried = HashSet::new();
        for (_, a, b) in self.pairs() {
            let (kept, gone) = (group_of[a].min(group_of[b]), group_of[a].max(group_of[b]));
            let is_new =
                kept != gone && tried.insert((kept, groups[kept].len(), gone, groups[gone].len()));
            if is_new && self.belong_together(&groups[kept], &groups[gone]) {
                let moved = std::mem::take(&mut groups[gone]);
                moved.iter().for_each(|&at| group_of[at] = kept);
                groups[kept].extend(moved);
            }
        }
        groups.retain(|group| !group.is_empty());
        groups
    }
}

/// How alike two findings are, given the cosine of their words. `None` if they are two defects.
fn score(a: &Profile, b: &Profile, words: f32) -> Option<f32> {
    let distance = a.lines_from(b);
    let score = match (&a.claim.location.path, &b.claim.location.path, &a.quote, &b.quote) {
        (Some(ours), Some(theirs), ..) if ours != theirs => {
            let linked = || mentions(a, theirs) || mentions(b, ours);
            return (words >= STRONG && linked() && a.swap(b).is_none()).then_some(words);
        }
        (.., Some(ours), Some(theirs)) if ours.overlaps(theirs) => match distance {
            // The same code may occur twice, and a long quote may hold two defects.
            Some(lines) if lines > NEAR => apart(a, b, words)?,
            Some(1..) if a.swap(b).is_some() => return None,
            _ => on_same_code(a, b, words)?,
        },
        _ if distance == Some(0) && (a.quote.is_none() || b.quote.is_none()) => {
            on_same_code(a, b, words)?
        }
        (.., Some(_), Some(_)) if distance == Some(0) => apart(a, b, words)?,
        // One defect may span two places, but then one account of it refers to the other's.
        (.., Some(_), Some(_)) => {
            let linked = || a.refers_to_code_of(b) || b.refers_to_code_of(a);
            apart(a, b, words).filter(|_| words >= 1.5 * THRESHOLD && linked())?
        }
        _ => match distance {
            Some(lines) if lines <= NEAR => apart(a, b, words + 0.05)?,
            Some(_) => {
                apart(a, b, words).filter(|_| words >= 1.5 * THRESHOLD && a.shares_a_name(b))?
            }
            None => words,
        },
    };
    (score < THRESHOLD || a.swap(b) != Some(Swap::Names)).then_some(score)
}

/// Two reviewers who point at the same code mostly mean the same, so any agreement will do.
fn on_same_code(a: &Profile, b: &Profile, words: f32) -> Option<f32> {
    if a.kinds.conflict(b.kinds) {
        return (a.remark.dot(&b.remark) >= STRONG).then_some(words);
    }
    let agree = a.kinds.agree(b.kinds) || words >= THRESHOLD || a.remark.dot(&b.remark) > 0.0;
    Some(if agree || a.claim.description == b.claim.description {
        words + 2.0 * THRESHOLD
    } else {
        words
    })
}

/// On different lines, any sign of a different subject or kind makes two defects.
fn apart(a: &Profile, b: &Profile, words: f32) -> Option<f32> {
    let differ = || {
        a.swap(b).is_some()
            || a.names_other_things(b)
            || a.kinds.conflict(b.kinds) && words < STRONG
    };
    (words < THRESHOLD || !differ()).then_some(words)
}

fn mentions(profile: &Profile, file: &RepoPath) -> bool {
    let own = profile.claim.location.path.as_ref().map(RepoPath::file_name);
    own != Some(file.file_name())
        && profile.claim.description.as_bytes().contains_str(file.file_name())
}
