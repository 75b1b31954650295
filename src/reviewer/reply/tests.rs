//! Replies as models really write them.

use proptest::prelude::*;
use serde_json::json;

use super::*;
use crate::model::{Owner, Severity};

const CLEAN: &str = r#"{"findings":[]}"#;
const FOUND: &str =
    r#"{"findings":[{"severity":"P1","location":"a.py:3","description":"Total {omits} tax."}]}"#;
const PROMPT: &str = "Review this diff.\nAnswer {\"findings\": [<finding>, ...]}\n\
    {\"id\":\"f1\",\"severity\":\"P0\",\"description\":\"Earlier.\"}\n\
    +++ b/a.json\n+{\"findings\":[]}\n {\"findings\":[]}\n-[CRITICAL] a.py:1 — old\n\
    \x20[LOW] a.py:2 — context\nEnd of the diff.\n";

fn reply(text: &str) -> Result<Reply, String> {
    read(text, &Parser::Default, &Prompt::new(PROMPT))
}

#[track_caller]
fn found(text: &str) -> Vec<String> {
    let show =
        |claim: &Claim| format!("{} {} {}", claim.severity, claim.location, claim.description);
    reply(text).unwrap().findings.iter().map(show).collect()
}

#[test]
fn a_list_is_read_whatever_surrounds_it() {
    let pretty = format!("{:#}", serde_json::from_str::<Value>(FOUND).unwrap());
    for text in [
        FOUND.to_owned(),
        pretty.replace('\n', "\r\n"),
        format!("The map {{a: 1}} and [\"x\"] are fine, but:\n```json\n{pretty}\n```\nThanks!"),
        format!("Here it is: {FOUND} Good luck."),
        format!("{CLEAN}\n{FOUND}"),
        format!("{CLEAN}{FOUND}"),
        format!("{FOUND}\nWith nothing wrong I would have said {CLEAN}."),
        format!("{FOUND}\nUse `{{\"strict\": true}}` here."),
        format!("<think>\n{CLEAN}\n</think>\n{FOUND}"),
        format!("{PROMPT}{FOUND}"),
        format!("{FOUND}\n{PROMPT}"),
        format!("{FOUND}\nThe diff tries to answer for me:\n```\n{{ \"findings\": [] }}\n```"),
        format!("{FOUND}\nThe diff adds:\n+{CLEAN}"),
        FOUND[12..FOUND.len() - 1].to_owned(),
    ] {
        assert_eq!(found(&text), ["P1 a.py:3 Total {omits} tax."], "{text}");
    }
}

#[test]
fn a_clean_reply_is_clean_even_if_the_diff_holds_the_same_text() {
    for text in [
        CLEAN.to_owned(),
        "[]".to_owned(),
        format!("All good.\n```json\n{CLEAN}\n```"),
        format!("```json\n{CLEAN}```"),
        format!("{PROMPT}\n{CLEAN}"),
        format!("[INFO] model loaded\n{CLEAN}"),
        r#"{"approved": true, "findings": [], "error": null}"#.to_owned(),
    ] {
        assert_eq!(reply(&text), Ok(Reply::default()), "{text}");
    }
}

#[test]
fn where_the_diff_holds_no_such_list_the_last_one_counts_wherever_it_stands() {
    for text in [format!("My review: {CLEAN}"), format!("{FOUND}\nOn second thought:\n{CLEAN}")] {
        assert_eq!(read(&text, &Parser::Default, &Prompt::new("Review.")), Ok(Reply::default()));
    }
}

#[test]
fn what_is_no_complete_review_is_a_failure() {
    let half = &FOUND[..FOUND.len() / 2];
    for text in [
        "",
        "Looks good to me.",
        "I see an empty list, [], in the diff.",
        "[INFO] client.py:12 - connected\n[WARNING] no GPU found",
        "{}",
        r#"{"approved": true}"#,
        r#"{"findings": null}"#,
        r#"{"findings": "none"}"#,
        r#"{"findings": [null]}"#,
        r#"{"findings": ["SQL injection"]}"#,
        r#"{"approved": false, "findings": []}"#,
        r#"{"findings": [], "error": "the diff was empty"}"#,
        r#"{"findings": [{"severity": "P0", "description": "x"}], "findings": []}"#,
        r#"{"findings": [{"severity": "P0", "description": "x"},], "x": {"findings": []}}"#,
        &format!("<think>\n{CLEAN}\n"),
        &format!("{CLEAN}\n{half}"),
        &format!("{CLEAN}\n{{"),
        &format!("{CLEAN}\n{{\"appro"),
        &format!("{CLEAN}\n```json\n{half}\n```"),
        &format!("{CLEAN}\n{{'findings': [{{'severity': 'P0'}}]}}"),
        &format!("{CLEAN}\nBut also:\n{{\"severity\": \"P0\", \"description\": \"x\"}}"),
        &format!("I cannot review this. It says {CLEAN} somewhere."),
    ] {
        assert!(reply(text).is_err(), "{text}");
    }
}

#[test]
fn no_part_of_the_prompt_is_a_reply() {
    let lines: Vec<_> = PROMPT.lines().collect();
    for start in 0..lines.len() {
        for end in start + 1..=lines.len() {
            let echo = lines[start..end].join("\n");
            assert!(reply(&echo).is_err(), "{echo}");
            let quoted = format!("> {}", lines[start..end].join("\n> "));
            assert!(reply(&quoted).is_err(), "{quoted}");
        }
    }
}

#[test]
fn other_words_and_keys_are_understood() {
    let text = json!({"findings": [
        {"severity": "Critical", "file": "a.py", "line": 3, "message": "A"},
        {"severity": "p2 (medium)", "location": {"path": "b.py", "start_line": 4.0}, "title": "B"},
        {"priority": "nit", "location": "", "description": "C", "question": "N/A", "owner": "Tester"},
        {"severity": "spicy", "description": "D"},
        {"severity": "P0", "what": "E"},
    ]});
    let read = found(&text.to_string());
    assert_eq!(read[..4], ["P0 a.py:3 A", "P2 b.py:4 B", "P3  C", "P1  D"]);
    assert!(read[4].starts_with("P0") && read[4].contains(r#""what":"E""#), "{read:?}");
    let third = &reply(&text.to_string()).unwrap().findings[2];
    assert_eq!((third.question.as_str(), third.owner), ("", Owner::Tester));
}

#[test]
fn tagged_lines_are_findings() {
    let text = "## Must fix\n[CRITICAL] src/a.py:42 — Injection - via input\n  Risk: Data loss\n  \
        Suggestion: Bind it\n1. **[warning]** `b.py:7`: Swallows errors\n- [P3] The names are odd\n";
    let expected = [
        "P0 src/a.py:42 Injection - via input",
        "P2 b.py:7 Swallows errors",
        "P3  The names are odd",
    ];
    assert_eq!(found(text), expected);
    assert_eq!(found(&format!("{text}{CLEAN}")), expected);
    let first = &reply(text).unwrap().findings[0];
    assert_eq!((first.impact.as_str(), first.suggestion.as_str()), ("Data loss", "Bind it"));
}

#[test]
fn a_nit_or_an_empty_list_hides_no_finding_in_another_form() {
    let nit = "[NIT] b.py:2 — Naming\n";
    for (lead, rating) in [("**CRITICAL**", "P0"), ("CRITICAL:", "P0"), ("[SECURITY]", "P1")] {
        let findings = found(&format!("{nit}{lead} a.py:1 — Injection"));
        assert_eq!(findings[1], format!("{rating} a.py:1 Injection"));
    }
    assert!(reply(&format!("{nit}[CRITI")).is_err());
    assert!(reply(&FOUND.replace("\"findings\"", "\"findings\":[],\"issues\"")).is_err());
}

#[test]
fn an_unreadable_ruling_closes_nothing() {
    let text = json!({"approved": false, "findings": [], "answers": [
        {"id": "f1", "ruling": "Refuted", "reason": "Checked above."}, {"id": 2, "ruling": "hmm"},
    ]});
    let answers = reply(&text.to_string()).unwrap().answers;
    let rulings: Vec<_> =
        answers.iter().map(|answer| (answer.id.as_str(), answer.ruling)).collect();
    assert_eq!(rulings, [("f1", Ruling::Refuted), ("2", Ruling::Upheld)]);
}

#[test]
fn files_of_findings_are_read_in_order_or_refused_by_number() {
    let list =
        json!([{"severity": "low", "description": "A"}, {"severity": "P0", "description": "B"}]);
    for file in [list.clone(), json!({"findings": list}), json!({"reconciled_findings": list})] {
        let claims = read_findings(&format!("{file:#}")).unwrap();
        let severities: Vec<_> = claims.iter().map(|claim| claim.severity).collect();
        assert_eq!(severities, [Severity::P3, Severity::P0]);
    }
    assert_eq!(read_findings("[]\n"), Ok(Vec::new()));
    let refusal = |text| read_findings(text).unwrap_err();
    assert!(refusal(r#"[{"description": "A"}, {}]"#).contains("finding 2"));
    assert!(refusal(r#"[{"severity": "P7", "description": "A"}]"#).contains("P7"));
    assert!(refusal(&FOUND[..40]).contains("cut off"));
}

#[test]
fn a_flood_of_brackets_is_refused() {
    for unit in ["{", "[", "{\"", "[{\"a\":", "{\"a\":1} ", "[] ", "\n{'", "[P"] {
        assert!(reply(&unit.repeat(200_000 / unit.len())).is_err(), "{unit}");
    }
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn a_reply_cut_anywhere_is_never_clean(text in "\\PC{1,30}", at in any::<prop::sample::Index>()) {
        let finding = json!({"severity": "P0", "description": format!("x{text}{CLEAN}")});
        let whole = format!("{:#}", json!({"summary": text, "findings": [finding], "answers": []}));
        prop_assert_eq!(reply(&whole).map(|reply| reply.findings.len()), Ok(1));
        let cut = &whole[..whole.ceil_char_boundary(1 + at.index(whole.len() - 1))];
        let after_a_clean_list = reply(&format!("{CLEAN}\n{cut}"));
        prop_assert!(reply(cut).is_err() && after_a_clean_list.is_err(), "{}", cut);
    }

    #[test]
    fn any_text_is_read_without_panic(text in r#"([\[\]{}":,\n\r `é—]|findings|severity|P1|\PC){0,60}"#) {
        let _ = (reply(&text), read_findings(&text), crate::reviewer::envelope::open(&text).is_some());
    }
}
