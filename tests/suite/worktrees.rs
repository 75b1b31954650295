//! Wiring that lives in a working tree reaches the clone's other worktrees.

use std::os::unix::fs::symlink;

use crate::support::{Sandbox, bug};

/// Git looks for hooks in a directory of the working tree.
fn with_hooks_in(directory: &str) -> Sandbox {
    let s = Sandbox::new();
    s.git(&["config", "core.hooksPath", directory]);
    s
}

fn status(s: &Sandbox) -> String {
    s.git(&["status", "-s", "--ignored"]).stdout
}

#[test]
fn worktrees_from_before_and_after_the_install_are_gated_and_stay_clean() {
    for directory in [".githooks", ".husky/_"] {
        let s = with_hooks_in(directory);
        s.git(&["worktree", "add", "-q", "../before"]);
        s.install(&["--agent", "gemini"]).never_says("not fully wired");
        assert_eq!(s.git(&["worktree", "add", "-q", "../after"]).output(), "");
        for tree in [s.at("before"), s.at("after")] {
            assert_eq!(tree.git(&["status", "-s"]).stdout, "");
            tree.tool(&["doctor"]).exits(0).says("gemini is wired");
            tree.stage("cart.py", bug("total"));
            tree.commit_stops(&[]);
            tree.git(&["reset", "-q", "--hard"]);
        }
        s.git(&["worktree", "remove", "../before"]);
        s.tool(&["uninstall"]).exits(0);
        assert_eq!(status(&s.at("after")), "");
    }
}

#[test]
fn a_tracked_hook_is_edited_only_where_the_user_installs() {
    let s = with_hooks_in(".githooks");
    s.write_program(".githooks/pre-commit", "#!/bin/sh\n");
    s.commit(".githooks/pre-commit", "#!/bin/sh\n");
    s.install(&[]);
    s.git(&["worktree", "add", "../tree"]).says("edit to .githooks/pre-commit").says("install`");
    assert_eq!(s.at("tree").git(&["status", "-s"]).stdout, "");

    s.unhooked(&["commit", "-qam", "Wire"]);
    s.git(&["worktree", "add", "../second"]).never_says("not fully wired");
    s.at("second").stage("cart.py", bug("total"));
    s.at("second").commit_stops(&[]);
}

#[test]
fn a_branch_cannot_lead_the_wiring_out_of_its_worktree() {
    let s = Sandbox::new();
    s.write("../outside/kept", "");
    for name in [".husky", ".gemini", ".lefthook-local"] {
        symlink(s.root.join("outside"), s.repo.join(name)).unwrap();
    }
    s.git(&["add", "."]);
    s.commit("lefthook.yml", "pre-commit: {}\n");
    s.git(&["checkout", "-q", "main"]);
    s.install(&["--agent", "gemini"]);
    s.git(&["worktree", "add", "../tree", "feature"]).says("not fully wired");
    assert_eq!(s.run(&["ls", "-A", "../outside"]).stdout, "kept\n");
}
