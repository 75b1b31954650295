//! Runs `fix.test_command`, and tells the change's failures from those that the base has too.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::LazyLock;
use std::time::Duration;

use regex::Regex;

use crate::checks::redact;
use crate::context::Context;
use crate::git::Repo;
use crate::model::{ObjectId, Redacted};
use crate::review::{Progress, while_waiting};
use crate::unix::process::{ScratchDir, run_bounded};

/// What differs between two runs of the same failure: times, addresses, line and test numbers.
static NOISE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"\b[0-9]+(\.[0-9]+)? ?(ms|s|sec|seconds)\b|0x[0-9a-f]+|:[0-9]+|\b(line|ok) [0-9]+|\[ *[0-9]+%\]|\([0-9]+\)|^[0-9]+\)|^\[[0-9/ ]+\]")
        .expect("a valid pattern")
});

/// How test runners name a failure.
static FAILURE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"\b(FAIL|FAILED|FAILURE|ERROR)\b|^(not ok|error\b|rspec |[0-9]+\) |[✗✕×✖●])|(?i:\bfail(s|ed|ing)?\b)|panicked at").expect("a valid pattern")
});

/// Totals change whenever a test is added, and name no failure.
static TOTALS: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?i)\b[0-9]+ (tests? |examples?, [0-9]+ )?(passed|passing|failed|failing|failures?)\b|\b(failures|errors)[=:] ?[0-9]+|^. fail [0-9]+")
        .expect("a valid pattern")
});

#[derive(Debug, Clone, Default)]
pub struct Failures {
    lines: BTreeSet<String>,
    /// The end of what the command printed.
    pub output: String,
}

impl Failures {
    fn of(output: &str, directory: &Path, code: i32) -> Self {
        let output = anstream::adapter::strip_str(output)
            .to_string()
            .replace(&*directory.to_string_lossy(), ".");
        let lines = || output.lines().map(str::trim).filter(|line| !line.is_empty());
        let named: Vec<_> =
            lines().filter(|line| FAILURE.is_match(line) && !TOTALS.is_match(line)).collect();
        // Where no failure is named, any difference in the output counts as a new one.
        let telling = if named.is_empty() { lines().collect() } else { named };
        let mut lines: BTreeSet<_> =
            telling.into_iter().map(|line| NOISE.replace_all(line, "").trim().to_owned()).collect();
        lines.insert(format!("exit status {code}"));
        let output = redact(&output);
        Self {
            lines,
            output: output[output.floor_char_boundary(output.len().saturating_sub(6_000))..]
                .to_owned(),
        }
    }
}

pub struct Tests<'a> {
    pub command: String,
    cx: &'a Context,
    timeout: Duration,
    /// The base's failures, once they have been needed; or why they cannot be had.
    baseline: Option<Result<Failures, String>>,
}

#[derive(Debug, Default)]
pub struct Tested {
    pub new: Vec<Redacted>,
    pub output: String,
    pub note: Option<String>,
}

impl<'a> Tests<'a> {
    pub fn new(command: String, cx: &'a Context, timeout: Duration) -> Self {
        Self { command, cx, timeout, baseline: None }
    }

    fn run_in(
        &self,
        directory: &Path,
        what: &str,
        progress: &mut dyn Progress,
    ) -> Result<Failures, String> {
        let mut command = self.cx.outside_repository().command("sh");
        command.args(["-c", &self.command]).current_dir(directory).env("PWD", directory);
        let finished =
            while_waiting(progress, what, || {}, || run_bounded(command, b"", self.timeout));
        let finished = finished.map_err(|error| format!("it could not be started: {error}"))?;
        let output =
            String::from_utf8_lossy(&[finished.stdout, finished.stderr].join(&b'\n')).into_owned();
        match finished.status.map(|status| status.code()) {
            Some(Some(0)) => Ok(Failures::default()),
            Some(Some(126 | 127)) => Err(format!(
                "it could not be run: {}",
                output.trim().lines().next_back().unwrap_or_default()
            )),
            Some(Some(code)) => Ok(Failures::of(&output, directory, code)),
            Some(None) => Err("it was killed".to_owned()),
            None => Err(format!("it did not end within {} seconds", self.timeout.as_secs())),
        }
    }

    /// In a checkout of its own: the user's work is never stashed or moved.
    fn run_on_base(
        &self,
        repo: &Repo,
        base: Option<&ObjectId>,
        progress: &mut dyn Progress,
    ) -> Result<Failures, String> {
        let base = base.ok_or("the change has no base")?;
        let scratch =
            ScratchDir::new_in(&std::env::temp_dir()).map_err(|error| error.to_string())?;
        let checkout =
            scratch.path().canonicalize().map_err(|error| error.to_string())?.join("base");
        repo.export(base, &checkout).map_err(|error| error.message)?;
        self.run_in(&checkout, "the base's tests", progress)
    }

    pub fn run(
        &mut self,
        repo: &Repo,
        base: Option<&ObjectId>,
        progress: &mut dyn Progress,
    ) -> Tested {
        let now = match self.run_in(&repo.root, "the tests", progress) {
            Ok(now) if now.lines.is_empty() => return Tested::default(),
            Ok(now) => now,
            Err(why) => return Tested { new: vec![redact(&why)], ..Tested::default() },
        };
        let baseline =
            self.baseline.take().unwrap_or_else(|| self.run_on_base(repo, base, progress));
        let (old, note) = match &baseline {
            Ok(old) if old.lines.is_empty() => (BTreeSet::new(), None),
            Ok(old) => (
                old.lines.clone(),
                Some("The tests fail on the base too; those failures do not count.".to_owned()),
            ),
            Err(why) => (
                BTreeSet::new(),
                Some(format!(
                    "There is no test baseline, so every failure counts: on the base, {}.",
                    redact(why)
                )),
            ),
        };
        self.baseline = Some(baseline);
        Tested {
            new: now.lines.difference(&old).take(200).map(|line| redact(line)).collect(),
            output: now.output,
            note,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn new_in(now: &str, base: &str) -> Vec<String> {
        let (now, base) = (
            Failures::of(now, Path::new("/work"), 1),
            Failures::of(base, Path::new("/tmp/base"), 1),
        );
        now.lines.difference(&base.lines).cloned().collect()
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
            ("ok 1 - new\nnot ok 2 - old\n# fail 1", "not ok 1 - old\n# fail 1"),
            ("--- FAIL: TestOld (0.01s)", "--- FAIL: TestOld (0.20s)"),
        ];
        for (now, base) in pairs {
            assert_eq!(new_in(now, base), Vec::<String>::new(), "{now}");
        }
    }

    #[test]
    fn another_failure_is_new_even_with_the_same_totals() {
        assert_eq!(
            new_in("FAILED t.py::case_2\n1 failed", "FAILED t.py::case_1\n1 failed"),
            ["FAILED t.py::case_2"]
        );
        assert_eq!(new_in("expected 3", "expected 2"), ["expected 3"]);
    }
}
