//! Markdown, SARIF and HTML. In each, outside text stays text.

use serde_json::json;

use crate::fix::{MEND, fixer, fixer_with};
use crate::support::{Sandbox, bug, code, token};

const MARKUP: &str = "<script>alert(1)</script> [a](https://a.example) @octocat {0} \u{1b}[2J";

/// Markup in a file's name, in its code and in what the reviewers say.
fn marked_up() -> Sandbox {
    let s = Sandbox::new();
    s.commit("cart.py", format!("page = '</td><script>'\n{}", bug("total")));
    s.commit("<img src=x> é.py", bug("rate"));
    s.commit("logo.png", [0, 1, 2]);
    s.both_behave(json!({"wordings": [format!("`{{name}}` {MARKUP}")]}));
    s
}

#[test]
fn no_command_lets_markup_through() {
    let s = marked_up();
    s.write("stories.md", "## <script> cart\n");
    fixer(&s, &[format!("echo '{MARKUP}'")]);
    let commands = [
        (&["review"][..], 2),
        (&["status"], 0),
        (&["fix"], 3),
        (&["audit", "--spec", "stories.md"], 2),
    ];
    for (command, code) in commands {
        for format in ["markdown", "html"] {
            let page = s.tool(&[command, &["--format", format]].concat()).exits(code).stdout;
            assert!(page.contains("alert(1)") && page.contains("logo.png"), "{page}");
            assert!(
                ["<script", "<img", "\u{1b}"].iter().all(|live| !page.contains(live)),
                "{page}"
            );
            assert!(format == "html" || !page.contains("@octocat") && !page.contains("://"));
        }
    }
}

#[test]
fn no_format_shows_a_secret() {
    let s = Sandbox::new();
    s.commit("keys.py", format!("key = '{}'\n", token()));
    for format in ["markdown", "sarif", "html"] {
        s.tool(&["review", "--format", format]).exits(2).says("keys.py").never_says(&token());
    }
}

#[test]
fn sarif_places_each_finding_and_keeps_its_key() {
    let s = marked_up();
    let key = s.review(&[])["reconciled_findings"][0]["finding_key"].take();
    s.tool(&["ack", key.as_str().unwrap(), "--reason", "Known."]).exits(0);
    let log = s.tool(&["review", "--format", "sarif"]).exits(2).json();
    let [open, acked] = &log["runs"][0]["results"].as_array().unwrap()[..] else { panic!("{log}") };
    let place = &open["locations"][0]["physicalLocation"];
    assert_eq!((&open["level"], &place["region"]["startLine"]), (&json!("error"), &json!(2)));
    assert!(
        open["message"]["text"]
            .as_str()
            .unwrap()
            .contains(r"\[a\](https://a.example) @octocat {{0}}")
    );
    let uri = &acked["locations"][0]["physicalLocation"]["artifactLocation"]["uri"];
    assert_eq!(uri, "%3Cimg%20src%3Dx%3E%20%C3%A9.py");
    assert_eq!(acked["partialFingerprints"]["findingKey/v1"], key);
    assert_eq!(acked["suppressions"][0]["justification"], "Known.");
}

#[test]
fn a_review_that_nobody_made_does_not_look_clean() {
    let s = Sandbox::new();
    s.commit("cart.py", code("cart", 2));
    s.both_behave(json!({"exit": 1}));
    let log = s.tool(&["review", "--format", "sarif"]).exits(3).json();
    assert_eq!(log["runs"][0]["invocations"][0]["executionSuccessful"], false);
    for format in ["markdown", "html"] {
        s.tool(&["review", "--format", format]).exits(3).says("alpha gave no review");
    }
}

#[test]
fn the_page_has_each_finding_under_its_line_and_loads_nothing() {
    let s = Sandbox::new();
    s.commit("cart.py", bug("total") + &code("cart", 2));
    let page = s.tool(&["review", "--format", "html"]).exits(2).stdout;
    let at = |text| page.find(text).unwrap();
    assert!(
        at("total_result") < at("Rewrite <code>total</code>")
            && at("Rewrite <code>total</code>") < at("cart_value_0")
    );
    assert!(
        page.contains("default-src 'none'") && !page.contains("http:") && !page.contains("src=")
    );
}

#[test]
fn a_fix_runs_page_is_headed_by_why_it_stopped() {
    let s = Sandbox::new();
    s.commit("cart.py", bug("total") + &code("cart", 2));
    fixer_with(&s, &[MEND], json!({"test_command": "[ ! -e cart.py ]"}));
    let page = s.tool(&["fix", "--format", "html"]).exits(3).says("<h1>stagnation</h1>");
    page.says("Round 1: 1 found, 1 fixed");
}
