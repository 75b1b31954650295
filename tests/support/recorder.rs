//! A stand-in for the program, to see what the wiring passes on to it.

use std::fs;

use super::{BINARY, Sandbox};

/// Puts a script in the program's place that notes each call, and fails the hook in `$FAIL`.
pub fn record(s: &Sandbox) {
    let log = s.root.join("log");
    fs::remove_file(s.root.join("bin/mmr-hooks")).unwrap();
    // Other commands go to the real program, under this name so that `install` keeps to it.
    let script = format!(
        r#"#!/bin/sh
if [ "$1" != hook ]; then
    mv "$0" "$0.aside"; ln -s {BINARY} "$0"; "$0" "$@"; code=$?; mv "$0.aside" "$0"; exit $code
fi
echo "$2" >> {0}
cat >> {0}.$2
[ "$2" != "$FAIL" ] || exit "${{CODE:-1}}"
"#,
        log.display()
    );
    s.write_program("../bin/mmr-hooks", &script);
}

/// What has been noted since the last look.
pub fn calls(s: &Sandbox) -> String {
    let log = fs::read_to_string(s.root.join("log")).unwrap_or_default();
    s.write(s.root.join("log"), "");
    log.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// A line of shell that notes a word in the same log.
pub fn noting(s: &Sandbox, word: &str) -> String {
    format!("echo {word} >> {}\n", s.root.join("log").display())
}
