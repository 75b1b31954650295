//! What a remote has, when its tracking refs are missing, stale or renamed.

use serde_json::json;

use crate::support::{Sandbox, bug, code, token};

fn add_remote(s: &Sandbox, name: &str) {
    s.at("").git(&["clone", "-q", "--bare", "remote.git", &format!("{name}.git")]);
    s.git(&["remote", "add", name, &format!("../{name}.git")]);
}

fn leak_and_remove(s: &Sandbox) {
    s.commit("client.py", format!("token = \"{}\"\n", token()));
    s.commit("client.py", code("client", 2));
}

#[test]
fn a_bypass_to_one_remotes_trunk_does_not_vouch_on_another() {
    let s = Sandbox::new();
    add_remote(&s, "staging");
    s.install(&[]);
    s.commit("cart.py", bug("total"));
    s.with("MMR_BYPASS", "a trial").git(&["push", "staging", "HEAD:main"]);
    s.run(&["git", "push", "origin", "HEAD:main"]).exits(1).says("blocked");
    s.commit("tax.py", code("tax", 2));
    s.git(&["push", "staging", "HEAD:main"]);
    s.run(&["git", "push", "origin", "HEAD:main"]).exits(1).says("cart.py:1");
}

#[test]
fn what_was_fetched_from_one_address_is_not_published_at_the_push_address() {
    let s = Sandbox::new();
    s.at("").git(&["clone", "-q", "--bare", "remote.git", "public.git"]);
    leak_and_remove(&s);
    s.git(&["push", "-q", "origin", "HEAD:main"]);
    s.git(&["config", "remote.origin.pushurl", "../public.git"]);
    s.install(&[]);
    s.run(&["git", "push", "origin", "feature"]).exits(1).says("client.py");
}

#[test]
fn a_stacked_branch_has_its_parent_and_the_trunk_under_it_until_it_goes_to_the_trunk() {
    let s = Sandbox::new();
    s.commit("lower.py", bug("lower"));
    s.git(&["push", "-q", "origin", "HEAD:refs/heads/lower"]);
    s.git(&["config", "branch.feature.gh-merge-base", "lower"]);
    s.take_from_main("legacy.py", bug("theirs"));
    s.install(&[]);
    s.push_passes();
    s.run(&["git", "push", "origin", "HEAD:main"])
        .exits(1)
        .says("lower.py:1")
        .never_says("legacy.py");
}

#[test]
fn rewinding_a_trunk_is_a_change() {
    let s = Sandbox::new();
    s.land_on_main("app.py", bug("total"));
    s.take_from_main("app.py", code("app", 2));
    s.install(&[]);
    s.run(&["git", "push", "-f", "origin", "HEAD~:main"]).exits(1).says("app.py:1");
}

#[test]
fn a_secret_is_new_unless_the_remote_says_that_it_has_it() {
    let s = Sandbox::new();
    leak_and_remove(&s);
    s.git(&["push", "-q", "origin", "HEAD:refs/heads/old"]);
    s.install(&[]);
    s.git(&["push", "--dry-run", "origin", "HEAD"]);
    s.at("remote.git").git(&["branch", "-D", "old"]);
    s.push_stops("secret");
}

#[test]
fn tracking_refs_say_nothing_about_a_new_url() {
    let s = Sandbox::new();
    leak_and_remove(&s);
    s.git(&["push", "-q", "origin", "HEAD:main"]);
    s.install(&[]);
    s.at("").git(&["init", "-q", "--bare", "public.git"]);
    s.git(&["remote", "set-url", "origin", "../public.git"]);
    s.push_stops("secret");
    s.git(&["push", "--no-verify", "origin", "HEAD"]).says("is logged");
}

#[test]
fn a_note_cannot_carry_a_secret() {
    let s = Sandbox::installed();
    s.git(&["notes", "add", "-m", &token()]);
    s.run(&["git", "push", "origin", "refs/notes/commits"]).exits(1).says("secret");
}

#[test]
fn a_trunk_that_was_never_fetched_is_found() {
    for flags in [&["--single-branch", "--branch", "feature"][..], &["--bare"]] {
        let s = Sandbox::new();
        s.take_from_main("legacy.py", bug("theirs"));
        s.git(&["push", "-q", "origin", "feature"]);
        s.at("").git(&[&["clone", "-q", "remote.git", "clone"], flags].concat());
        s.land_on_main("news.py", code("news", 2));
        s.at("clone").git(&["worktree", "add", "-qb", "topic", "../tree", "feature"]);
        let tree = s.at("tree");
        tree.install(&[]);
        tree.stage("mine.py", code("mine", 2));
        tree.git(&["commit", "-m", "Mine"]);
        tree.push_passes();
        assert!(!s.sent().contains("theirs"));
    }
}

#[test]
fn a_trunk_with_an_unusual_name_is_the_one_that_the_remote_names() {
    let s = Sandbox::new();
    s.take_from_main("legacy.py", bug("theirs"));
    s.at("remote.git").git(&["branch", "-m", "main", "dev"]);
    s.git(&["fetch", "-q", "--prune"]);
    s.run(&["git", "remote", "set-head", "origin", "--delete"]);
    s.commit("mine.py", code("mine", 2));
    s.install(&[]);
    s.push_passes();
    assert!(!s.sent().contains("theirs"));
}

#[test]
fn a_renamed_remote_is_the_same_remote_and_another_is_not() {
    let s = Sandbox::installed();
    add_remote(&s, "fork");
    s.commit("mine.py", code("mine", 2));
    s.push_passes();
    s.take_from_main("legacy.py", bug("theirs"));
    s.git(&["remote", "rename", "origin", "upstream"]);
    s.git(&["remote", "rename", "fork", "origin"]);
    s.git(&["push", "upstream", "HEAD"]);
    s.git(&["push", "origin", "HEAD:refs/heads/other"]);
    assert_eq!(s.tool(&["log", "--format", "json"]).json(), json!([]));
    add_remote(&s, "public");
    s.git(&["push", "--no-verify", "public", "HEAD"]).says("is logged");
}

#[test]
fn a_push_in_the_middle_of_a_merge_is_judged_by_what_it_delivers() {
    let s = Sandbox::installed();
    s.commit("mine.py", code("mine", 2));
    s.land_on_main("legacy.py", bug("theirs"));
    s.git(&["merge", "--no-commit", "origin/main"]);
    s.push_passes();
}
