//! Greedy correlation clustering: joins the two groups that gain most by it, while any do.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, BinaryHeap};

/// What two items gain by being in one group. `None` forbids it.
pub type Gain = Option<i64>;

/// Groups of the items `0..count`. Two groups are considered only if `links` has a pair across them.
pub fn group(
    count: usize,
    links: &[(usize, usize)],
    gain: impl Fn(usize, usize) -> Gain,
) -> Vec<Vec<usize>> {
    let mut state = State {
        groups: (0..count).map(|item| vec![item]).collect(),
        gains: vec![BTreeMap::new(); count],
        offers: BinaryHeap::new(),
    };
    links.iter().for_each(|&(a, b)| state.link(a, b, gain(a, b)));
    while let Some((offered, Reverse((_, kept, gone)))) = state.offers.pop() {
        if state.gains[kept].get(&gone) == Some(&Some(offered)) {
            state.join(kept, gone, &gain);
        }
    }
    state.groups.retain(|group| !group.is_empty());
    state.groups
}

/// A gain, then the distance and the two groups, so that the nearest of equals comes first.
type Offer = (i64, Reverse<(usize, usize, usize)>);

struct State {
    groups: Vec<Vec<usize>>,
    /// For each group, what it would gain with each group that it is linked to.
    gains: Vec<BTreeMap<usize, Gain>>,
    /// An offer that `gains` no longer bears out is stale.
    offers: BinaryHeap<Offer>,
}

impl State {
    fn link(&mut self, a: usize, b: usize, gain: Gain) {
        self.gains[a].insert(b, gain);
        self.gains[b].insert(a, gain);
        if let Some(gain @ 0..) = gain {
            self.offers.push((gain, Reverse((a.abs_diff(b), a.min(b), a.max(b)))));
        }
    }

    fn join(&mut self, kept: usize, gone: usize, gain: impl Fn(usize, usize) -> Gain) {
        let linked: BTreeSet<_> =
            self.gains[kept].keys().chain(self.gains[gone].keys()).copied().collect();
        for other in linked.into_iter().filter(|&other| other != kept && other != gone) {
            // Known sums are reused, so no pair of items is scored twice.
            let with = |group: usize| {
                let pairs = self.groups[group]
                    .iter()
                    .flat_map(|&a| self.groups[other].iter().map(move |&b| (a, b)));
                self.gains[group]
                    .get(&other)
                    .copied()
                    .unwrap_or_else(|| pairs.map(|(a, b)| gain(a, b)).sum())
            };
            let total = with(kept).and_then(|first| Some(first + with(gone)?));
            self.gains[other].remove(&gone);
            self.link(kept, other, total);
        }
        self.gains[kept].remove(&gone);
        self.gains[gone].clear();
        let moved = std::mem::take(&mut self.groups[gone]);
        self.groups[kept].extend(moved);
    }
}
