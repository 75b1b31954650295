//! Reads a test runner's output, so that the failures of two runs can be compared. Pure.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;

fn any_of(patterns: &[&str]) -> Regex {
    Regex::new(&patterns.join("|")).expect("a valid pattern")
}

/// A line that names one failed test, whatever else it says.
static NAMED: LazyLock<Regex> = LazyLock::new(|| {
    any_of(&[
        r"^(FAILED|ERROR) [^ (]",   // pytest
        r"^(FAIL|ERROR): ",         // unittest
        r"^test .* \.\.\. FAILED$", // cargo
        r"^--- FAIL: ",             // go
        r"^not ok ",                // TAP
        r"^(rspec |[✗✕×✖●] )",      // rspec, jest, vitest, node
    ])
});

/// Any other line that may tell of a failure.
static SUSPECT: LazyLock<Regex> = LazyLock::new(|| {
    any_of(&[
        r"\b(FAILURE|ERROR)\b",
        r"^(error\b|[0-9]+\) )",
        r"(?i:\bfail(s|ed|ing)?\b)",
        r"(:| -|^[0-9]+:[0-9]+) +(fatal )?error\b", // compilers, type checkers, linters
    ])
});

/// Totals, and tests that pass whatever their names say.
static HARMLESS: LazyLock<Regex> = LazyLock::new(|| {
    any_of(&[
        r"(?i:\b[0-9]+ (tests? |examples?, [0-9]+ )?(passed|passing|failed|failing|failures?)\b)",
        r"(?i:\b(failures|errors)[=:] ?[0-9]+)",
        r"^. fail [0-9]+",
        r"^([✓✔√]|ok |--- PASS|=== RUN|# Subtest)",
        r"\.\.\. ok$|\bPASSED\b",
    ])
});

/// What differs between two runs of the same failure: times, addresses, line and test numbers.
static NOISE: LazyLock<Regex> = LazyLock::new(|| {
    any_of(&[
        r"\b[0-9]+(\.[0-9]+)? ?(ms|s|sec|seconds)\b",
        r"0x[0-9a-f]+|:[0-9]+|\b(line|ok) [0-9]+",
        r"\[ *[0-9]+%\]|\([0-9]+(,[0-9]+)?\)|^[0-9]+:[0-9]+|^[0-9]+\)|^\[[0-9/ ]+\]",
    ])
});

/// The default is a run that passed.
#[derive(Debug, Clone, Default)]
pub struct Failures {
    /// The telling lines, by what is left of each without its noise.
    lines: BTreeMap<String, Vec<String>>,
    pub code: i32,
}

impl Failures {
    /// Of a run in `directory` that failed with this exit code.
    pub fn of(output: &str, directory: &Path, code: i32) -> Self {
        let output = output.replace(&*directory.to_string_lossy(), ".");
        let all = || output.lines().map(str::trim).filter(|line| !line.is_empty());
        let tells = |line: &&str| {
            NAMED.is_match(line) || (SUSPECT.is_match(line) && !HARMLESS.is_match(line))
        };
        let mut telling: Vec<_> = all().filter(tells).collect();
        // Where no failure is named, any difference in the output counts as a new one.
        if telling.is_empty() {
            telling = all().collect();
        }
        let mut lines = BTreeMap::<_, Vec<_>>::new();
        for line in telling {
            let key = NOISE.replace_all(line, "").split_whitespace().collect();
            lines.entry(key).or_default().push(line.to_owned());
        }
        Self { lines, code }
    }

    /// The failures that `base` does not have, named tests first.
    pub fn new_since(&self, base: &Self) -> Vec<String> {
        let beyond = self.lines.iter().flat_map(|(key, lines)| {
            lines.iter().skip(base.lines.get(key).map_or(0, Vec::len)).cloned()
        });
        let (mut named, others): (Vec<_>, Vec<_>) = beyond.partition(|line| NAMED.is_match(line));
        if named.is_empty() {
            named = others;
        }
        named.dedup();
        // A crash after the old failures leaves no line, but a higher code.
        if named.is_empty() && (self.code > base.code) {
            named.push(format!("exit status {}", self.code));
        }
        named
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn new_in(now: &str, base: &str) -> Vec<String> {
        let base = Failures::of(base, Path::new("/tmp/base"), 1);
        Failures::of(now, Path::new("/work"), 1).new_since(&base)
    }

    #[test]
    fn the_same_failure_is_known_under_other_times_lines_and_totals() {
        let pairs = [
            (
                "FAILED /work/t.py::old - boom\n1 failed, 9 passed in 0.31s",
                "FAILED /tmp/base/t.py::old - boom\n1 failed, 8 passed in 0.2s",
            ),
            (
                "test old ... FAILED\nthread 'old' (71) panicked at a.rs:9:5:",
                "test old ... FAILED\nthread 'old' (5) panicked at a.rs:7:5:",
            ),
            ("ok 1 - fails well\nnot ok 2 - old\n# fail 1", "not ok 1 - old\n# fail 1"),
            ("--- FAIL: TestOld (0.01s)", "--- FAIL: TestOld (0.20s)"),
            ("✓ fails on bad input\n✕ old (3 ms)", "✕ old (12 ms)"),
        ];
        for (now, base) in pairs {
            assert_eq!(new_in(now, base), Vec::<String>::new(), "{now}");
        }
    }

    #[test]
    fn another_failure_is_new_however_much_it_looks_like_the_old() {
        let old = "FAILED t.py::case[a:1]\n";
        for new in [
            "a.ts(3,7): error TS2322: No.",
            "a.py:3: error: No.",
            "FAILED t.py::case[a:2]",
            "FAILED t.py::jobs - Error: 3 failed",
        ] {
            assert_eq!(new_in(&format!("{old}{new}"), old), [new]);
        }
        assert_eq!(new_in("expected 3", "expected 2"), ["expected 3"]);
    }

    #[test]
    fn a_crash_is_new_and_fewer_failures_are_not() {
        let run = |output, code| Failures::of(output, Path::new("/work"), code);
        let base = run("1) a\n2) b", 2);
        assert_eq!(run("1) a\n2) b", 139).new_since(&base), ["exit status 139"]);
        assert!(run("1) b", 1).new_since(&base).is_empty());
        assert_eq!(run("", 1).new_since(&Failures::default()), ["exit status 1"]);
    }
}
