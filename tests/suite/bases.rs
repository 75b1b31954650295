//! Which work is the author's, in every kind of history and repository.

use serde_json::json;

use crate::support::{Sandbox, bug, code};

/// The push goes through, and the reviewers saw the author's `mine` and nothing marked `theirs`.
#[track_caller]
fn only_mine_is_reviewed(s: &Sandbox) {
    s.commit("mine.py", code("mine", 3));
    s.install(&[]);
    s.push_passes();
    assert!(s.sent().contains("+mine_value_0") && !s.sent().contains("theirs"), "{}", s.sent());
}

#[test]
fn work_merged_in_from_a_trunk_is_not_the_authors() {
    let s = Sandbox::new();
    s.commit("cart.py", code("cart", 5));
    s.take_from_main("legacy.py", bug("theirs"));
    only_mine_is_reviewed(&s);
}

#[test]
fn concluding_a_merge_reviews_only_the_resolution() {
    let s = Sandbox::installed();
    s.commit("app.py", "mine = 1\n");
    s.land_on_main("app.py", "other = 1\n");
    s.land_on_main("legacy.py", bug("theirs"));
    s.run(&["git", "merge", "origin/main"]).exits(1);
    s.stage("app.py", bug("resolution"));
    s.commit_stops(&[]).says("app.py:1").never_says("legacy.py");
}

#[test]
fn two_trunks_merged_in_make_one_base() {
    let s = Sandbox::new();
    s.commit("develop.py", bug("theirs_too"));
    s.git(&["push", "-q", "origin", "HEAD:develop"]);
    s.take_from_main("legacy.py", bug("theirs"));
    only_mine_is_reviewed(&s);
}

#[test]
fn the_parent_can_be_named_by_gh_or_by_the_projects_config() {
    let stacked = || {
        let s = Sandbox::new();
        s.take_from_main(".mmr.yaml", "hooks: {trunks: [main, 'staging/*']}\n");
        s.commit("lower.py", bug("theirs"));
        s
    };
    let s = stacked();
    s.git(&["push", "-q", "origin", "HEAD:refs/heads/lower"]);
    s.git(&["config", "branch.feature.gh-merge-base", "lower"]);
    only_mine_is_reviewed(&s);

    let s = stacked();
    s.git(&["push", "-q", "origin", "HEAD:refs/heads/staging/a"]);
    only_mine_is_reviewed(&s);
}

#[test]
fn a_colleagues_published_commits_are_theirs_and_unpublished_ones_are_not() {
    let s = Sandbox::new();
    let colleague =
        s.with("GIT_AUTHOR_EMAIL", "c@example.com").with("GIT_COMMITTER_EMAIL", "c@example.com");
    colleague.commit("legacy.py", bug("theirs"));
    s.tool(&["review"]).exits(2);
    s.git(&["push", "-q", "origin", "HEAD:refs/heads/colleague"]);
    s.commit("mine.py", code("mine", 3));
    s.tool(&["review"]).exits(0).says("others' published work");
}

#[test]
fn a_local_trunk_or_a_later_remote_vouches_for_nothing() {
    let s = Sandbox::installed();
    s.git(&["checkout", "-q", "main"]);
    s.commit("cart.py", bug("total"));
    s.push_stops("blocked");
    s.at("").git(&["clone", "-q", "--bare", "repo", "stranger.git"]);
    s.git(&["remote", "add", "-f", "stranger", "../stranger.git"]);
    s.git(&["checkout", "-qb", "topic"]);
    s.push_stops("blocked");
}

#[test]
fn a_push_by_url_finds_the_same_base() {
    let s = Sandbox::installed();
    s.take_from_main("legacy.py", bug("theirs"));
    s.commit("mine.py", code("mine", 3));
    s.git(&["remote", "remove", "origin"]);
    s.git(&["push", "../remote.git", "HEAD"]);
    assert!(s.sent().contains("+mine_value_0") && !s.sent().contains("theirs"));
}

#[test]
fn a_replaced_commit_is_reviewed_as_it_will_arrive() {
    let s = Sandbox::installed();
    s.commit("cart.py", code("cart", 2));
    s.git(&["branch", "clean"]);
    s.git(&["reset", "-q", "--hard", "main"]);
    s.commit("cart.py", bug("total"));
    s.git(&["replace", "HEAD", "clean"]);
    s.push_stops("blocked");
}

#[track_caller]
fn gates(s: &Sandbox) {
    s.install(&[]);
    s.stage("src/cart.py", code("cart", 5) + &bug("total"));
    s.commit_stops(&[]).says("src/cart.py:6");
    s.stage("src/cart.py", code("cart", 5));
    s.git(&["commit", "-qm", "Cart"]);
    s.write("app.py", code("app", 5) + &bug("draft"));
    s.write("src/new.py", bug("new"));
    s.run(&["git", "push", "origin", "HEAD"]).exits(1).says("app.py:6").says("src/new.py:1");
    s.git(&["checkout", "app.py"]);
    s.git(&["clean", "-qf"]);
    s.git(&["push", "origin", "HEAD"]).says("1 file (1 reused)");
    assert!(!s.sent().contains("far_value"));
    assert_eq!(s.tool(&["log", "--format", "json"]).json(), json!([]));
}

#[test]
fn every_kind_of_clone_is_gated() {
    for flags in [
        &["--depth=1"][..],
        &["--filter=blob:none", "--sparse"],
        &["--filter=tree:0"],
        &["-c", "core.splitIndex=true"],
    ] {
        let s = Sandbox::new();
        s.land_on_main("far/away.py", code("far", 5));
        s.at("remote.git").git(&["config", "uploadpack.allowFilter", "true"]);
        let url = format!("file://{}/remote.git", s.root.display());
        s.at("").git(&[&["clone", "-q", &url, "clone"], flags].concat());
        let clone = s.at("clone");
        if flags.contains(&"--sparse") {
            clone.git(&["sparse-checkout", "set", "--sparse-index", "src"]);
        }
        clone.git(&["checkout", "-qb", "topic"]);
        gates(&clone);
    }
}

#[test]
fn sha256_and_reftable_repositories_are_gated() {
    let s = Sandbox::with_init_flags(&["--object-format=sha256"]);
    gates(&s);
    if s.run(&["git", "init", "-h"]).output().contains("ref-format") {
        gates(&Sandbox::with_init_flags(&["--object-format=sha256", "--ref-format=reftable"]));
    }
}

#[test]
fn worktrees_and_submodules_are_gated() {
    let s = Sandbox::new();
    s.git(&["worktree", "add", "-qb", "side", "../tree", "main"]);
    gates(&s.at("tree"));

    let s = Sandbox::new();
    s.git(&[
        "-c",
        "protocol.file.allow=always",
        "submodule",
        "add",
        "-q",
        &format!("{}/remote.git", s.root.display()),
        "sub",
    ]);
    let sub = s.at("repo/sub");
    sub.git(&["checkout", "-qb", "topic"]);
    gates(&sub);
    s.tool(&["review"]).exits(0).says("sub (a submodule's commit)");
}

#[test]
fn a_partial_clone_fetches_the_blobs_that_it_needs() {
    let s = Sandbox::new();
    s.land_on_main("app.py", code("app", 5) + &bug("total"));
    s.at("remote.git").git(&["config", "uploadpack.allowFilter", "true"]);
    s.at("").git(&[
        "clone",
        "-q",
        "--filter=blob:none",
        "--no-checkout",
        &format!("file://{}/remote.git", s.root.display()),
        "clone",
    ]);
    s.at("clone").tool(&["review", "--base", "HEAD~"]).exits(2).says("app.py:6");
}

#[test]
fn a_shallow_clone_that_lost_its_base_says_how_to_get_it() {
    let s = Sandbox::new();
    s.at("").git(&[
        "clone",
        "-q",
        "--depth=1",
        &format!("file://{}/remote.git", s.root.display()),
        "clone",
    ]);
    s.land_on_main("news.py", code("news", 2));
    let clone = s.at("clone");
    clone.git(&["checkout", "-qb", "topic"]);
    clone.commit("cart.py", code("cart", 2));
    clone.git(&["fetch", "-q", "--depth=1"]);
    clone.tool(&["review"]).exits(1).says("git fetch --unshallow");
    clone.git(&["fetch", "-q", "--unshallow"]);
    clone.tool(&["review"]).exits(0).says("1 file");
}

#[test]
fn files_are_reviewed_as_gits_filters_leave_them() {
    let s = Sandbox::new();
    s.git(&["config", "filter.mask.clean", "sed s/private/masked/"]);
    s.take_from_main(".gitattributes", "*.py text eol=crlf\n*.cfg filter=mask\n");
    s.write("app.py", code("app", 6).replace('\n', "\r\n"));
    s.write("local.cfg", "name = private\n");
    s.tool(&["review"]).exits(0);
    let sent = s.sent();
    assert!(
        sent.contains("+app_value_5") && !sent.contains("+app_value_4") && !sent.contains('\r')
    );
    assert!(sent.contains("+name = masked"));
}

#[test]
fn code_cannot_hide_behind_an_lfs_pointer() {
    let s = Sandbox::new();
    let oid = "ab".repeat(32);
    let pointer =
        format!("version https://git-lfs.github.com/spec/v1\noid sha256:{oid}\nsize 60\n");
    s.commit("model.bin", &pointer);
    s.tool(&["review"]).exits(0).says("stored in Git LFS");
    s.commit("cart.py", &pointer);
    s.tool(&["review"]).exits(3).says("git lfs fetch");
    s.write(format!(".git/lfs/objects/ab/ab/{oid}"), bug("total"));
    s.tool(&["review"]).exits(2).says("cart.py:1");
}
