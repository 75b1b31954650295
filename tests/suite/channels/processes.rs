//! Nothing that a reviewer starts or writes outlives the call.

use std::fs;

use super::*;
use crate::support::wait_until;

/// Ignores SIGTERM, and starts one child in its process group and one outside it.
const STUBBORN: &str = r#"trap '' TERM
    sleep 600 & near=$!
    perl -e 'setpgrp; open F, ">", "moved"; close F; sleep 600' & far=$!
    until [ -e moved ]; do sleep 0.05; done
    echo $$ $near $far >pids; mv pids "$HOME/pids"; wait"#;

fn wait_until_all_is_gone(sandbox: &Sandbox) {
    for pid in sandbox.read("../home/pids").split_whitespace() {
        wait_until("a reviewer's process to end", || {
            let state = sandbox.run(&["ps", "-o", "stat=", "-p", pid]).stdout;
            state.trim().is_empty() || state.contains('Z')
        });
    }
    let is_empty = || fs::read_dir(sandbox.root.join("tmp")).unwrap().next().is_none();
    wait_until("the temporary directories to go", is_empty);
}

#[test]
fn a_timeout_ends_every_descendant() {
    let sandbox = Sandbox::new();
    let mut stubborn = shell(STUBBORN);
    stubborn.timeout = Duration::from_millis(250);
    // On a busy machine it may need longer to get started.
    while !sandbox.root.join("home/pids").exists() {
        stubborn.timeout *= 2;
        assert_eq!(failure(&sandbox, &stubborn).kind, FailureKind::Timeout);
    }
    wait_until_all_is_gone(&sandbox);
}

#[test]
fn slots_keep_reviewers_from_overlapping() {
    let sandbox = Sandbox::new();
    let alone = shell(&format!("mkdir ~/busy && sleep 0.05 && rmdir ~/busy && echo '{CLEAN}'"));
    let review = || {
        let launcher = Launcher::new(&context(&sandbox), None, None, 1);
        launcher.ask(&alone, &redact(PROMPT), &|| {}).result.unwrap();
    };
    std::thread::scope(|scope| (0..4).for_each(|_| drop(scope.spawn(review))));
}

#[test]
fn no_signal_to_us_leaves_a_reviewer_behind() {
    use rustix::process::{Pid, Signal, kill_process, kill_process_group};
    // Ctrl-C goes to the whole group; a supervisor may kill either.
    for (signal, whole_group) in
        [(Signal::INT, true), (Signal::TERM, false), (Signal::KILL, false), (Signal::KILL, true)]
    {
        let sandbox = Sandbox::new();
        let channels = json!({"stubborn": {"command": "sh -c", "flags": [STUBBORN]}});
        sandbox.configure(json!({"channels": channels, "defaults": {"min_completed_channels": 1}}));
        sandbox.commit("cart.py", crate::support::code("cart", 3));
        let mut review = sandbox.command(&["mmr-hooks", "review", "--base", "main"]);
        let mut review = review.stderr(std::process::Stdio::null()).spawn().unwrap();
        wait_until("the reviewer to start", || sandbox.root.join("home/pids").exists());
        let kill = if whole_group { kill_process_group } else { kill_process };
        kill(Pid::from_child(&review), signal).unwrap();
        review.wait().unwrap();
        wait_until_all_is_gone(&sandbox);
    }
}
