//! Groups the findings of several reviewers that report one defect.

use super::identity::same_defect;
use crate::model::Member;

/// Groups of indexes into `members`, each of them one defect.
pub fn merge(members: &[Member]) -> Vec<Vec<usize>> {
    let mut order: Vec<_> = (0..members.len()).collect();
    order.sort_by_key(|&at| (&members[at].source, members[at].index));
    let mut groups: Vec<Vec<usize>> = Vec::new();
    for at in order {
        let fits = |&other: &usize| {
            let (a, b) = (&members[at], &members[other]);
            a.claim == b.claim
                || a.source != b.source
                    && a.claim.location.path == b.claim.location.path
                    && same_defect(&a.claim, &b.claim)
        };
        match groups.iter_mut().find(|group| group.iter().all(fits)) {
            Some(group) => group.push(at),
            None => groups.push(vec![at]),
        }
    }
    groups
}
