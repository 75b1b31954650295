//! Our lines at the top of a hook script that belongs to the project.

use bstr::ByteSlice;

use super::scripts::{Hook, MARK};

/// Whether a POSIX shell runs this script. With no `#!` line, git and husky use one.
pub fn is_shell(script: &[u8]) -> bool {
    let Some(line) = script.lines().next().and_then(|line| line.strip_prefix(b"#!")) else {
        return !script.contains(&0);
    };
    let mut programs = line.fields().filter_map(|word| word.rsplit_str("/").next());
    programs.any(|name| ["sh", "bash", "dash", "ksh", "zsh"].iter().any(|it| it.as_bytes() == name))
}

pub fn added(script: &[u8], hook: Hook) -> Vec<u8> {
    let script = removed(script);
    let first = script.lines_with_terminator().next().filter(|line| line.starts_with(b"#!"));
    let (first, rest) = script.split_at(first.map_or(0, <[u8]>::len));
    let gap = if first.is_empty() || first.ends_with(b"\n") { "" } else { "\n" };
    [first, gap.as_bytes(), hook.preamble().as_bytes(), rest].concat()
}

pub fn removed(script: &[u8]) -> Vec<u8> {
    let is_ours =
        |line: &[u8]| line.starts_with(MARK.as_bytes()) || line.contains_str("mmr_around");
    script.lines_with_terminator().filter(|line| !is_ours(line)).flatten().copied().collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_shell_scripts_can_take_it() {
        for script in ["npm test\n", "#!/bin/sh -e\n", "#!/usr/bin/env bash\r\n", ""] {
            assert!(is_shell(script.as_bytes()), "{script}");
        }
        for script in ["#!/usr/bin/env python3\n", "#!/usr/bin/fish\n", "\x7fELF\0"] {
            assert!(!is_shell(script.as_bytes()), "{script}");
        }
    }

    proptest::proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn it_goes_in_once_and_comes_out_clean(script in "(#!/bin/sh\n)?([a-z $]{0,9}\r?\n?){0,5}") {
            let once = added(script.as_bytes(), Hook::PrePush);
            proptest::prop_assert_eq!(&added(&once, Hook::PrePush), &once);
            proptest::prop_assert_eq!(once.starts_with(b"#!"), script.starts_with("#!"));
            proptest::prop_assert_eq!(removed(&once), script.as_bytes());
        }
    }
}
