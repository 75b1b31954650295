//! Merges findings that come with no candidate.

use super::{combine, key_of, merge};
use crate::model::{Claim, Finding, Member, Severity, Standing};

/// Worst first. With no config to set a threshold, P3 alone is advisory.
pub fn reconcile(sources: Vec<(String, Vec<Claim>)>) -> Vec<Finding> {
    let members = sources.into_iter().flat_map(|(source, claims)| {
        claims.into_iter().enumerate().map(move |(index, claim)| Member {
            source: source.clone(),
            index,
            claim,
        })
    });
    let members: Vec<_> = members.collect();
    let finding = |group: Vec<usize>| {
        let key = group.iter().map(|&at| key_of(&members[at].claim)).min()?;
        let merged = combine(key, group.iter().map(|&at| members[at].clone()).collect());
        let standing = if merged.claim.severity.reaches(Severity::P2) {
            Standing::Blocking
        } else {
            Standing::Advisory
        };
        Some(Finding::new(merged, standing))
    };
    let mut findings: Vec<_> = merge(&members).into_iter().filter_map(finding).collect();
    findings.sort_by_cached_key(|finding| {
        (finding.claim().severity, finding.claim().location.clone(), finding.key())
    });
    (1..).zip(&mut findings).for_each(|(number, finding)| finding.id = format!("F-{number:03}"));
    findings
}
