//! The demo, with reviewers of every temper and in surroundings that it must not touch.

use std::process::Stdio;

use rustix::process::{Pid, Signal, kill_process, kill_process_group};
use serde_json::json;

use crate::support::{Ran, Sandbox, wait_until};

/// A sandbox whose reviewers report the logic bug when they are shown it.
fn with_sharp_reviewers() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.both_behave(json!({"together": ["goods + discount", "", "cart.py:9"]}));
    sandbox
}

fn is_tidy(sandbox: &Sandbox) -> bool {
    std::fs::read_dir(sandbox.root.join("tmp")).unwrap().next().is_none()
}

#[track_caller]
fn demo(sandbox: &Sandbox, flags: &[&str]) -> Ran {
    let ran = sandbox.tool(&[&["demo"], flags].concat()).exits(0);
    assert!(is_tidy(sandbox));
    ran.says("mmr-hooks: blocked").says("settings.py:2").says("The gate did its job")
}

#[test]
fn reviewers_are_named_first_and_see_the_bug_and_never_the_token() {
    let sandbox = with_sharp_reviewers();
    let ran = demo(&sandbox, &[]).says("raised 1 finding").says("# Pushed.").never_says("ghp_Z");
    let at = |text| ran.stdout.find(text).unwrap();
    assert!(at("will go to alpha, beta") < at("$ git push"));
    assert!(at("$ mmr-hooks log") < ran.stdout.rfind("shipping is overcharged").unwrap());
    let sent = sandbox.sent();
    assert!(sent.contains("goods + discount") && sent.contains("goods - discount"));
    assert!(!sent.contains("ghp_Z"));
}

#[test]
fn with_no_reviewer_it_says_that_the_bug_goes_unseen() {
    let sandbox = with_sharp_reviewers();
    demo(&sandbox, &["--checks-only"]).says("went unseen").never_says("No reviewer was found");
    assert!(sandbox.calls().is_empty());
    sandbox.configure(json!({"channels": {}}));
    demo(&sandbox.with("PATH", &bare_path(&sandbox)), &[]).says("No reviewer").says("went unseen");
}

/// The system's directories may hold a reviewer.
fn bare_path(sandbox: &Sandbox) -> String {
    for name in ["cat", "grep", "sed", "uname", "basename", "dirname"] {
        sandbox.link(name, &which::which(name).unwrap());
    }
    sandbox.root.join("bin").display().to_string()
}

#[test]
fn reviewers_that_miss_the_bug_get_no_credit() {
    demo(&Sandbox::new(), &[]).says("missed").says("# Pushed.");
}

#[test]
fn reviewers_that_fail_are_not_waited_for_again() {
    let logged_out = json!({"exit": 1, "stderr": "401 Unauthorized: not logged in"});
    let sandbox = with_sharp_reviewers();
    sandbox.behave("beta", logged_out.clone());
    demo(&sandbox, &[]).says("No answer came from beta;").says("# Pushed.");
    let of_fix = sandbox.calls().into_iter().filter(|it| it.prompt.contains("goods - discount"));
    assert_eq!(of_fix.map(|call| call.reviewer).collect::<Vec<_>>(), ["alpha"]);

    sandbox.both_behave(logged_out);
    demo(&sandbox, &[]).says("from alpha or beta").says("went unseen").says("# Pushed.");
}

#[test]
fn an_objection_to_the_fix_holds_until_the_bypass() {
    let sandbox = Sandbox::new();
    sandbox.both_behave(json!({"together": ["goods", "", "cart.py:9"], "ruling": "upheld"}));
    demo(&sandbox, &[]).says("still object").says("only a demo").never_says("# Pushed.");
}

#[test]
fn the_users_settings_and_repository_neither_matter_nor_change() {
    let mut sandbox = with_sharp_reviewers();
    let at = |path: &str| sandbox.root.join(path).display().to_string();
    let settings = format!(
        "[user]\nuseConfigOnly = true\n[core]\nhooksPath = {}\n[commit]\ngpgSign = true\n",
        at("home/hooks")
    );
    sandbox.write("../home/.gitconfig", settings);
    sandbox.write("../home/.config/git/ignore", "*.py\n");
    sandbox.write_program("../home/hooks/pre-commit", "#!/bin/sh\nexit 1\n");
    sandbox.write_program("../bin/cursor-agent", "#!/bin/sh\n");
    sandbox.configure(json!({"hooks": {"commit": "off", "local_changes": "skip"}}));
    let inherited = [
        ("GIT_DIR", at("repo/.git")),
        ("GIT_INDEX_FILE", at("repo/.git/index")),
        ("MMR_BYPASS", "left over".into()),
        ("CLAUDECODE", "1".into()),
    ];
    sandbox.env.extend(inherited.map(|(name, value)| (name.into(), value)));

    // Every review takes one of the user's slots, which are empty lock files.
    let list = "find . ../home -type f ! -path '*/slots/*' -exec cksum {} + | sort";
    let before = sandbox.run(&["sh", "-c", list]).stdout;
    demo(&sandbox, &[]).says("raised 1 finding").says("# Pushed.");
    assert_eq!(sandbox.run(&["sh", "-c", list]).stdout, before);
}

#[test]
fn a_gate_that_lets_the_faults_through_fails_the_demo() {
    let sandbox = Sandbox::new();
    let git = sandbox.root.join("bin/git");
    let real = git.canonicalize().unwrap();
    std::fs::remove_file(&git).unwrap();
    let careless = "[ \"$1\" = push ] && set -- \"$@\" --no-verify";
    let script = format!("#!/bin/sh\n{careless}\nexec '{}' \"$@\"\n", real.display());
    sandbox.write_program(&git, &script);
    sandbox.tool(&["demo"]).exits(1).says("error: the demo failed");
    assert!(is_tidy(&sandbox));
}

#[test]
fn a_signal_leaves_nothing_behind() {
    for (signal, whole_group) in [(Signal::INT, true), (Signal::TERM, false)] {
        let sandbox = Sandbox::new();
        sandbox.both_behave(json!({"wait_for": sandbox.root.join("never")}));
        let mut demo =
            sandbox.command(&["mmr-hooks", "demo"]).stdout(Stdio::null()).spawn().unwrap();
        wait_until("both reviewers", || sandbox.calls().len() >= 2);
        let kill = if whole_group { kill_process_group } else { kill_process };
        kill(Pid::from_child(&demo), signal).unwrap();
        assert!(!demo.wait().unwrap().success());
        wait_until("the scratch directories to go", || is_tidy(&sandbox));
    }
}
