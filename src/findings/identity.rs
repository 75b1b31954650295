//! Recognises a defect from one round to the next.

use super::words::{likeness, squeezed};
use crate::model::{Claim, Digest, FindingKey};

/// The key of a defect that is seen for the first time.
pub fn key_of(claim: &Claim) -> FindingKey {
    let path = claim.location.path.as_ref().map_or(&[][..], |path| path.as_bytes());
    let (quote, description) = (squeezed(&claim.evidence), squeezed(&claim.description));
    FindingKey(Digest::of([path, quote.as_bytes(), description.as_bytes()]))
}

/// For each claim of `now`, the earlier claim that is the same defect.
pub fn follow(earlier: &[&Claim], now: &[&Claim]) -> Vec<Option<usize>> {
    let mut free: Vec<_> = (0..earlier.len()).collect();
    let mut take = |claim| {
        let at = free.iter().position(|&at| same_defect(earlier[at], claim))?;
        Some(free.remove(at))
    };
    now.iter().map(|claim| take(claim)).collect()
}

pub fn same_defect(acked: &Claim, now: &Claim) -> bool {
    likeness(acked, now) >= 0.3
}
