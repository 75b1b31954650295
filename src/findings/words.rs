//! The words of a claim.

use std::collections::BTreeSet;

use crate::model::Claim;

pub fn squeezed(text: &str) -> String {
    text.split_whitespace().collect()
}

/// The share of words that two claims have in common, or 0 if they quote different code.
pub fn likeness(a: &Claim, b: &Claim) -> f32 {
    let words = |claim: &Claim| -> BTreeSet<String> {
        let text = format!("{} {}", claim.description, claim.suggestion).to_lowercase();
        text.split(|c: char| !c.is_alphanumeric())
            .filter(|word| word.len() > 3)
            .map(Into::into)
            .collect()
    };
    let (left, right) = (words(a), words(b));
    let shared =
        left.intersection(&right).count() as f32 / left.union(&right).count().max(1) as f32;
    match (squeezed(&a.evidence), squeezed(&b.evidence)) {
        (left, right) if left.is_empty() || right.is_empty() => shared,
        (left, right) if left == right => shared + 0.25,
        _ => 0.0,
    }
}
