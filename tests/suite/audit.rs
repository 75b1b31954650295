//! `audit`: the sweep, the stories and the report.

use std::process::Stdio;

use serde_json::{Value, json};

use crate::fix::{MEND, fixer, stops};
use crate::support::{Sandbox, bug, code, token, wait_until};

const REPORT: &str = "docs/reviews/post-implementation-review.md";
const STORIES: &str =
    "# Stories\n\n## Fill the cart\nA cart adds up.\n\n## Work out tax\nTax is right.\n";

fn shop() -> Sandbox {
    let s = Sandbox::new();
    s.commit("cart.py", code("cart", 3));
    s.commit("tax.py", code("tax", 3));
    s.push_passes();
    s
}

fn audit(s: &Sandbox, flags: &[&str], code: i32) -> Value {
    s.tool(&[&["audit", "--format", "json"], flags].concat()).exits(code).json()
}

#[test]
fn the_whole_tracked_tree_is_read_once_and_then_only_what_changed() {
    let s = shop();
    s.write("scratch.py", bug("untracked"));
    s.tool(&["audit", "--dry-run"]).exits(0).says("4 files").says("about 2 calls");
    assert!(s.calls().is_empty() && !s.repo.join("docs").exists());
    s.tool(&["audit"]).exits(0).says("about 2 calls").says(REPORT);
    assert!(s.sent().contains("+app_value_0") && !s.sent().contains("untracked"));

    s.git(&["add", "docs"]);
    s.tool(&["audit"]).exits(0).says("about 0 calls");
    assert_eq!(s.calls().len(), 2);
    s.write("tax.py", code("tax", 3) + &bug("rate"));
    s.tool(&["audit"]).exits(2).says("tax.py:4").says("then audit again");
    assert!(!s.sent_since(2).contains("cart_value"));
    assert!(s.read(REPORT).contains("blocked") && s.read(REPORT).contains("tax.py:4"));
}

#[test]
fn above_the_limit_nothing_is_sent_until_the_printed_command_is_run() {
    let s = shop();
    s.commit("big.py", code("big", 200));
    s.write("my stories.md", STORIES);
    s.configure(json!({"review": {"max_bytes": 1000}}));
    let ran = s.tool(&["audit", "--spec", "my stories.md"]).exits(3).says("over the limit");
    assert_eq!(audit(&s, &[], 3)["verdict"], "needs-user-decision");
    let fix = stops(&s, &["--audit", "--spec", "my stories.md"], "needs-user-decision");
    let go_ahead = fix["next"][0]["command"].as_str().unwrap();
    assert!(go_ahead.starts_with("mmr-hooks fix --audit --spec 'my stories.md' --max-bytes"));
    assert!(s.calls().is_empty() && !s.repo.join("docs").exists());
    s.run(&["sh", "-c", &ran.hint("to go ahead: ")]).exits(0).says("story: Work out tax");
}

#[test]
fn an_interrupted_audit_resumes() {
    let s = shop();
    let gate = s.root.join("go");
    s.behave("beta", json!({"wait_for": gate}));
    let mut command = s.command(&["mmr-hooks", "audit"]);
    let mut child = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    wait_until("alpha's answer", || audit(&s, &["--dry-run"], 0)["calls"] == 1);
    child.kill().unwrap();
    child.wait().unwrap();
    s.write(gate, "");
    audit(&s, &[], 0);
    assert_eq!(s.calls().iter().filter(|call| call.reviewer == "alpha").count(), 1);
}

#[test]
fn each_story_is_checked_against_its_own_code() {
    let s = shop();
    s.commit("docs/user-stories.md", STORIES);
    s.commit("app.py", "# We want that.\n");
    let stories = audit(&s, &[], 0)["stories"].take();
    assert_eq!(
        [&stories[0]["files"], &stories[1]["files"]],
        [&json!(["cart.py"]), &json!(["tax.py"])]
    );

    let calls = s.calls().len();
    s.write(
        "docs/user-stories.md",
        format!("{STORIES}\n## Send invoices\nI want that for all of them.\n"),
    );
    s.tool(&["audit"]).exits(0).says("Send invoices: no finding; no code matches it");
    assert!(!s.sent_since(calls).contains("tax_value"));
    s.write("cart.py", code("cart", 3) + &bug("total"));
    s.tool(&["audit"]).exits(2).says("Fill the cart: 1 finding").says("Work out tax: no finding");
    assert!(s.read(REPORT).contains("- Fill the cart: 1 finding"));
    s.write("empty.md", "# Stories\n");
    s.tool(&["audit", "--spec", "empty.md"]).exits(1).says("holds no story");
}

#[test]
fn an_audit_that_nobody_read_keeps_the_last_report() {
    let s = shop();
    s.commit("docs/user-stories.md", STORIES);
    s.write(REPORT, "The last one.\n");
    s.both_behave(json!({"exit": 1}));
    s.tool(&["audit"]).exits(3).says("Fill the cart: not checked");
    assert_eq!(s.read(REPORT), "The last one.\n");
}

#[test]
fn the_report_holds_no_secret_and_follows_no_link_out() {
    let s = shop();
    s.commit("keys.py", format!("key = '{}'\n", token()));
    s.tool(&["audit"]).exits(2).says("keys.py:1");
    assert!(!(s.read(REPORT) + &s.sent()).contains(&token()));
    s.run(&["sh", "-c", "rm -r docs; ln -s ../home docs"]).exits(0);
    s.tool(&["audit"]).exits(2).says("was not written");
    assert!(!s.root.join("home/reviews").exists());
}

#[test]
fn its_findings_can_be_fixed_and_do_not_block_other_work() {
    let s = Sandbox::new();
    s.take_from_main("cart.py", code("cart", 3) + &bug("total"));
    s.commit("docs/user-stories.md", STORIES);
    fixer(&s, &[MEND]);
    s.tool(&["audit"]).exits(2).says("mmr-hooks fix --audit");
    s.tool(&["review"]).exits(0);
    assert_eq!(stops(&s, &["--audit"], "converged")["changed_files"], json!(["cart.py"]));
    s.tool(&["audit"]).exits(0).says("about 0 calls");
}

#[test]
fn a_storys_finding_can_be_disputed_or_acknowledged() {
    for verb in ["dispute", "ack"] {
        let s = shop();
        audit(&s, &[], 0);
        s.write("stories.md", "- A cart adds up.\n");
        let missing = json!({"severity": "P1", "location": "cart.py:1", "description": "No sum."});
        s.both_behave(json!({"extra": [missing]}));
        let key = audit(&s, &["--spec", "stories.md"], 2)["stories"][0]["findings"][0].take();
        s.both_behave(json!({"ruling": "refuted"}));
        s.tool(&[verb, key.as_str().unwrap(), "--reason", "It is summed elsewhere."]).exits(0);
        audit(&s, &["--spec", "stories.md"], 0);
    }
}

#[test]
fn a_report_that_someone_has_written_in_is_kept() {
    let s = shop();
    s.write(REPORT, "My notes\n");
    s.tool(&["audit"]).says("what it held is in");
    s.tool(&["audit"]).never_says("what it held");
    assert_eq!(s.run(&["sh", "-c", "cat .git/mmr/report-*.md"]).stdout, "My notes\n");
}
