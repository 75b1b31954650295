//! `fix --undo` brings back every byte, and never costs the user an edit.

use std::process::Stdio;
use std::time::{Duration, SystemTime};

use serde_json::json;

use super::{MEND, broken, fixer, fixer_with, stops, writes};
use crate::support::{Sandbox, bug, code, wait_until};

/// Every name, kind, permission and content in the working tree.
fn tree(s: &Sandbox) -> String {
    let script = "find . -name .git -prune -o -print | sort | while read -r f; do
        echo \"$f $(ls -ld \"$f\" | cut -c1-10) $(readlink \"$f\")\"; [ ! -f \"$f\" ] || cksum <\"$f\"
    done";
    s.run(&["sh", "-c", script]).exits(0).stdout
}

#[track_caller]
fn is_undone(s: &Sandbox, step: &str) {
    let before = tree(s);
    fixer(s, &[format!("{MEND}{step}")]);
    s.tool(&["fix", "--max-iterations", "1"]).exits(3).says("max-iterations");
    assert_ne!(tree(s), before);
    s.tool(&["fix", "--undo"]).exits(0);
    assert_eq!(tree(s), before);
}

#[test]
fn new_deleted_and_moved_files_modes_and_links_come_back() {
    let s = broken();
    s.commit("lib/old.py", code("old", 2));
    s.write("private.py", code("private", 2));
    s.write("draft one.py", code("draft", 2));
    s.run(&["sh", "-c", "chmod 600 private.py; ln -s app.py link"]).exits(0);
    is_undone(
        &s,
        "rm -r lib private.py link README.md; echo 1 >lib; echo 1 >link; chmod +x app.py
         mkdir -p README.md/deep; mv 'draft one.py' README.md/deep/",
    );
    s.tool(&["fix", "--undo"]).exits(1).says("no fix to undo");
}

#[test]
fn what_git_converts_or_overlooks_comes_back_as_it_was_on_disk() {
    let s = broken();
    s.git(&["config", "filter.quiet.clean", "tr A-Z a-z"]);
    s.commit(".gitattributes", "dos.py text=auto\nunix.py eol=crlf\nloud.py filter=quiet\n");
    s.commit("dos.py", "a = 1\r\n");
    s.commit("unix.py", "b = 1\n");
    s.commit("loud.py", "LOUD = 1\n");
    s.git(&["update-index", "--skip-worktree", "app.py"]);
    s.write("app.py", "local = 1\n");
    is_undone(&s, "for f in dos unix loud app; do echo 'z = 2' >$f.py; done");
}

#[test]
fn a_file_that_a_new_gitignore_uncovers_is_not_deleted() {
    let s = broken();
    s.commit(".gitignore", "data/\n");
    s.write("data/precious.py", "kept = 1\n");
    fixer(&s, &[format!("{MEND}: >.gitignore; touch data/precious.py")]);
    stops(&s, &["--commit"], "converged");
    s.git(&["ls-files"]).never_says("precious");
    s.tool(&["fix", "--undo"]).exits(0);
    assert_eq!(s.read("data/precious.py"), "kept = 1\n");
}

#[test]
fn a_file_edited_since_is_left_and_its_original_is_offered() {
    let s = Sandbox::new();
    let original = code("cart", 2) + &bug("total");
    s.write("cart.py", &original);
    fixer(&s, &[format!("{MEND}echo more = 1 >>app.py")]);
    stops(&s, &[], "converged");
    s.write("cart.py", "mine = 1\n");
    let ran = s.tool(&["fix", "--undo"]).exits(1).says("left as they are: cart.py");
    assert_eq!((s.read("cart.py"), s.read("app.py")), ("mine = 1\n".into(), code("app", 5)));
    assert_eq!(s.read(ran.hint("before it, in ") + "/cart.py"), original);
    // An edit made while the fixer ran looks like the fixer's, so it is kept too.
    assert!(s.read(ran.hint("until now is in ") + "/app.py").ends_with("more = 1\n"));
}

#[test]
fn an_edit_between_two_rounds_is_not_lost() {
    let s = broken();
    let between = "[ -e ../once ] || { touch ../once; echo mine = 1 >>cart.py; exit 1; }";
    fixer_with(&s, &[MEND, "echo more = 1 >>cart.py"], json!({"test_command": between}));
    stops(&s, &[], "converged");
    s.tool(&["fix", "--undo"]).exits(1).says("cart.py");
    assert!(s.read("cart.py").contains("mine = 1"));
}

#[test]
fn runs_are_undone_one_after_another_and_an_idle_run_is_none() {
    let s = Sandbox::new();
    s.write("cart.py", bug("total"));
    fixer(&s, &[writes("cart.py", &bug("refund")), writes("cart.py", &code("cart", 1))]);
    stops(&s, &["--max-iterations", "1"], "max-iterations");
    stops(&s, &[], "converged");
    stops(&s, &[], "converged");
    for name in ["refund", "total"] {
        s.tool(&["fix", "--undo"]).exits(0);
        assert_eq!(s.read("cart.py"), bug(name));
    }
}

#[test]
fn a_fixer_that_commits_by_itself_is_followed() {
    let s = broken();
    fixer(&s, &[format!("{MEND}git commit -qam Mended")]);
    assert_eq!(stops(&s, &["--commit"], "converged")["changed_files"], json!(["cart.py"]));
}

/// Sends the signal once the fixer has changed cart.py and deleted draft.py.
fn interrupted(signal: &str) -> (Sandbox, String) {
    let s = broken();
    s.write("draft.py", code("draft", 2));
    let before = tree(&s);
    fixer(&s, &["echo half >cart.py; rm draft.py; touch ../edited; sleep 600"]);
    let mut command = s.command(&["mmr-hooks", "fix"]);
    let mut child = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    let time = |path: &str| s.root.join(path).metadata().and_then(|file| file.modified()).ok();
    wait_until("a sign of life after the edit", || {
        time("edited").is_some() && time("repo/.git/mmr-fix/runs.json") > time("edited")
    });
    s.tool(&["fix", "--undo"]).exits(1).says("is at work");
    s.run(&["sh", "-c", &format!("kill -{signal} {}", child.id())]).exits(0);
    assert_eq!(child.wait().unwrap().code(), None);
    (s, before)
}

#[test]
fn ctrl_c_and_kill_lose_nothing() {
    for signal in ["INT", "KILL"] {
        let (s, before) = interrupted(signal);
        s.tool(&["fix", "--undo"]).exits(0);
        assert_eq!(tree(&s), before, "{signal}");
    }
}

#[test]
fn an_edit_after_a_kill_is_the_users() {
    let (s, _) = interrupted("KILL");
    s.write("cart.py", "mine = 1\n");
    let file = std::fs::File::open(s.repo.join("cart.py")).unwrap();
    file.set_modified(SystemTime::now() + Duration::from_secs(1)).unwrap();
    s.tool(&["fix", "--undo"]).exits(1).says("left as they are: cart.py");
    assert_eq!((s.read("cart.py"), s.read("draft.py")), ("mine = 1\n".into(), code("draft", 2)));
}
