//! The word about review that follows a new pull request.

use crate::context::Context;

use super::intent::{self, Named};
use super::shell::Invocation;
use super::{Event, gated_repo, surroundings};

/// What a command's output says about `gh pr create`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Sign<'a> {
    Made {
        url: &'a str,
        number: u64,
    },
    /// gh prints the old pull request's address too.
    Existed,
    None,
}

fn sign(output: &str) -> Sign<'_> {
    let (mut sign, mut before) = (Sign::None, "");
    for line in output.lines().map(str::trim).filter(|line| !line.is_empty()) {
        let url = line.strip_prefix("Output: ").unwrap_or(line);
        let is_url = url.starts_with("http") && !url.contains(char::is_whitespace);
        let number = url.rsplit_once("/pull/").and_then(|(_, number)| number.parse().ok());
        match number.filter(|_| is_url) {
            Some(_) if before.ends_with("already exists:") => return Sign::Existed,
            Some(number) => sign = Sign::Made { url, number },
            None => {}
        }
        before = line;
    }
    sign
}

pub fn remind_agent(cx: &Context, event: &Event) -> Option<String> {
    let calls = super::invocations(cx, event, &["gh"]);
    let (call, named) =
        calls.iter().rev().find_map(|call| Some((call, intent::creates_pull_request(call)?)))?;
    remind(cx, call, &named, sign(event.output.as_deref()?))
}

/// After a gh command with these arguments has succeeded in a person's shell.
pub fn remind_person(cx: &Context, args: &[String]) -> Option<String> {
    let words = [&["gh".to_owned()], args].concat();
    let call = Invocation { words, cwd: cx.cwd.clone(), ..Invocation::default() };
    remind(cx, &call, &intent::creates_pull_request(&call)?, Sign::None)
}

fn remind(cx: &Context, call: &Invocation, _: &Named, sign: Sign) -> Option<String> {
    gated_repo(&surroundings(cx, call))?;
    let Sign::Made { number, .. } = sign else { return None };
    Some(format!(
        "Pull request #{number} is not reviewed yet. Run `mmr-hooks review --pr {number}` next."
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_an_address_on_its_own_line_is_a_new_pull_request() {
        let url = "https://git.example.com/a/b/pull/12";
        let pushed =
            "remote: https://github.com/a/b/pull/new/x\r\nsee https://github.com/a/b/pull/3";
        assert_eq!(sign(&format!("{pushed}\r\n{url}\r\nok")), Sign::Made { url, number: 12 });
        assert_eq!(sign(&format!("a pull request already exists:\n{url}\n{url}")), Sign::Existed);
        assert_eq!(sign(pushed), Sign::None);
    }
}
