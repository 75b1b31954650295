//! What git tells a pre-push hook.

use crate::error::{Error, Result};
use crate::git::{Objects, Refs, Repo};
use crate::model::ObjectId;

#[derive(Debug, Clone, PartialEq)]
pub struct PushedRef {
    /// As the user typed it, or its full name.
    pub local: String,
    /// `None` for a delete.
    pub new: Option<ObjectId>,
    pub remote: String,
    /// `None` for a new ref.
    pub old: Option<ObjectId>,
}

impl PushedRef {
    pub fn parse_all(input: &str) -> Result<Vec<Self>> {
        let parse = |line: &str| {
            // The first field is the user's text, and may hold spaces.
            let fields: Vec<_> = line.trim_end().rsplitn(4, ' ').collect();
            let [old, remote, new, local] = fields[..] else { return None };
            let id = |text: &str| match ObjectId::parse(text) {
                None if text.len() >= 40 && text.bytes().all(|byte| byte == b'0') => Some(None),
                id => id.map(Some),
            };
            Some(Self { local: local.into(), new: id(new)?, remote: remote.into(), old: id(old)? })
        };
        let unreadable = |line: &str| {
            Error::new(
                format!("the pre-push hook was given a line that git does not write: {line}"),
                "run `mmr-hooks doctor` to check how the hooks are wired",
            )
        };
        let lines = input.lines().filter(|line| !line.trim().is_empty());
        lines.map(|line| parse(line).ok_or_else(|| unreadable(line))).collect()
    }

    /// The branch that it updates on the remote.
    pub fn remote_branch(&self) -> Option<&str> {
        self.remote.strip_prefix("refs/heads/")
    }

    /// Deletes and notes deliver no code.
    pub fn delivered(&self) -> Option<&ObjectId> {
        self.new.as_ref().filter(|_| !self.remote.starts_with("refs/notes/"))
    }
}

/// Where a push goes, and what is there already.
#[derive(Debug, Clone)]
pub struct Destination {
    pub name: String,
    pub branches: Vec<(String, ObjectId)>,
}

impl Destination {
    pub fn find(repo: &Repo, refs: &Refs, named: &str, url: &str) -> Result<Self> {
        let remote = repo.remote_for(named);
        let tracked = remote.iter().flat_map(|remote| refs.of_remote(remote));
        let mut branches: Vec<_> = tracked.map(|(name, tip)| (name.into(), tip.clone())).collect();
        if branches.is_empty() {
            branches = repo.branches_at(url)?;
        }
        // A URL can hold a password, so it is never used as a name.
        Ok(Self { name: remote.unwrap_or_else(|| "the remote".to_owned()), branches })
    }

    /// The remote's branches before this push. For the pushed one, the remote's own word beats a
    /// tracking ref, which may be stale, unless that tip was never fetched.
    pub fn before<'a>(
        &'a self,
        pushed: &'a PushedRef,
        objects: &Objects,
    ) -> Vec<(&'a str, &'a ObjectId)> {
        let real = pushed.old.as_ref().filter(|tip| objects.has(tip));
        let is_known = real.is_some() || pushed.old.is_none();
        let tracked = self.branches.iter().map(|(name, tip)| (name.as_str(), tip));
        let others =
            tracked.filter(|(name, _)| !(is_known && pushed.remote_branch() == Some(name)));
        others.chain(pushed.remote_branch().zip(real)).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_users_own_words_may_hold_spaces() {
        let (tip, zeros) = ("a".repeat(40), "0".repeat(40));
        let input = format!("HEAD@{{1 second ago}} {tip} refs/heads/x {zeros}\n");
        let pushed = PushedRef::parse_all(&input).unwrap().remove(0);
        assert_eq!(pushed.local, "HEAD@{1 second ago}");
        assert_eq!((pushed.new, pushed.old), (ObjectId::parse(&tip), None));
    }

    proptest::proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn no_line_is_passed_over(input in "([a-z0 /]{0,50}|0{40}|a{40}| |\n){0,12}") {
            if let Ok(pushed) = PushedRef::parse_all(&input) {
                assert_eq!(pushed.len(), input.lines().filter(|l| !l.trim().is_empty()).count());
            }
        }
    }
}
