//! `--pr`, with a script for `gh`. The second tier drives the real one, and all that posts.

use serde_json::json;

use crate::support::{Sandbox, bug, code};

/// Pushes the branch, and has `gh` call it pull request 7.
fn open(s: &Sandbox, base: &str) {
    s.unhooked(&["push", "-qf", "origin", "HEAD", "HEAD:refs/pull/7/head"]);
    let pull = json!({
        "number": 7, "url": "https://github.localhost/acme/app/pull/7", "baseRefName": base,
        "headRefName": "feature", "headRefOid": s.git(&["rev-parse", "HEAD"]).stdout.trim(),
    });
    s.write_program("../bin/gh", &format!("#!/bin/sh\necho '{pull}'\n"));
}

#[test]
fn a_pull_request_is_fetched_and_reviewed_from_another_branch() {
    let s = Sandbox::new();
    s.at("").git(&["clone", "-q", "--no-local", "remote.git", "colleague"]);
    s.commit("cart.py", bug("total"));
    open(&s, "main");
    s.land_on_main("other.py", bug("theirs"));
    let colleague = s.at("colleague");
    let refs = colleague.git(&["for-each-ref"]).stdout;
    colleague.tool(&["review", "--pr", "7"]).exits(2).says("cart.py:1").never_says("other.py");
    assert_eq!(colleague.git(&["for-each-ref"]).stdout, refs);
    colleague.tool(&["fix", "--pr", "7"]).exits(1).says("gh pr checkout 7");
}

#[test]
fn a_base_that_cannot_be_learned_stops_the_review() {
    let s = Sandbox::new();
    s.commit("cart.py", code("cart", 2));
    open(&s, "gone");
    s.tool(&["review", "--pr", "7"]).exits(1).says("gone, is not on origin");
    open(&s, "");
    s.tool(&["review", "--pr", "7"]).exits(1).says("is based on");
    open(&s, "main");
    s.git(&["remote", "set-url", "origin", "../nowhere.git"]);
    s.tool(&["review", "--pr", "7"]).exits(1).says("could not fetch the base");
    assert!(s.calls().is_empty());
}

#[test]
fn a_missing_gh_or_an_empty_selector_is_an_error_with_a_next_step() {
    let s = Sandbox::new();
    let bare = s.with("PATH", s.root.join("bin").to_str().unwrap());
    for command in
        [&["review", "--pr"][..], &["pr", "comment"], &["pr", "verify"], &["fix", "--pr"]]
    {
        bare.tool(command).exits(1).says("`gh` is not on PATH").says("cli.github.com");
    }
    bare.tool(&["pr", "verify", ""]).exits(1).says("give its number");
}
