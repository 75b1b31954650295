//! Literal values that are given to a name such as `password` or `api_key`, or follow `Bearer`.

use std::ops::Range;

use bstr::ByteSlice;

use super::looks::{is_placeholder, is_random, is_wordy};
use super::vendors::NAMED;
use super::{Certainty, Hit, run_length};

pub const KEYWORDS: [&str; 9] =
    ["pass", "pwd", "secret", "token", "key", "auth", "credential", "bearer ", "basic "];

/// How much of a value is read before it is judged.
const SAMPLE: usize = 128;

#[derive(Clone, Copy, PartialEq)]
enum Holds {
    /// Something that a person may have chosen.
    Password,
    Token,
}

pub fn at(text: &[u8], keyword: Range<usize>) -> Option<Hit> {
    if text[keyword.end - 1] == b' ' {
        return authorization(text, keyword.end);
    }
    let in_name = |byte: u8| byte.is_ascii_alphanumeric() || b"_-.".contains(&byte);
    let name_end = keyword.end + run_length(&text[keyword.end..], 24, in_name);
    let (start, quote) = value_after(text, name_end)?;
    let name_start = keyword.start - run_length(text[..keyword.start].iter().rev(), 48, in_name);
    let name = &text[name_start..name_end];
    let holds = holds(name)?;

    let in_value = |byte: u8| match quote {
        Some(quote) => byte > b' ' && byte != quote && byte != b'\\',
        None => byte.is_ascii_graphic() && !b"\"'`\\,;&<>)]}".contains(&byte),
    };
    let sample = &text[start..][..run_length(&text[start..], SAMPLE, in_value)];
    let is_phrase = quote.is_some() && text.get(start + sample.len()) == Some(&b' ');
    if is_phrase || !is_secret(sample, holds, quote.is_some()) {
        return None;
    }
    let value = start..start + run_length(&text[start..], usize::MAX, in_value);
    Some(match vendor(name, sample) {
        Some(kind) => Hit::new(kind, value, Certainty::ByContext),
        None if holds == Holds::Password => Hit::new("password", value, Certainty::Doubtful),
        None => Hit::new("credential", value, Certainty::Doubtful),
    })
}

fn authorization(text: &[u8], start: usize) -> Option<Hit> {
    let in_token = |byte: u8| byte.is_ascii_alphanumeric() || b"-._~+/=".contains(&byte);
    let length = |limit| run_length(&text[start..], limit, in_token);
    is_secret(&text[start..][..length(SAMPLE)], Holds::Token, true)
        .then(|| Hit::new("credential", start..start + length(usize::MAX), Certainty::Doubtful))
}

fn letters(name: &[u8]) -> Vec<u8> {
    name.iter().filter(|byte| byte.is_ascii_alphabetic()).map(u8::to_ascii_lowercase).collect()
}

/// A name's last word says what it holds: `token_url` is a URL.
fn holds(name: &[u8]) -> Option<Holds> {
    const QUALIFIERS: &str = "production prod staging dev live base value hex";
    const PASSWORDS: &str = "password passwd passphrase pwd pass secret";
    const TOKENS: &str = "token auth credential credentials apikey accesskey secretkey privatekey \
                          accountkey signingkey encryptionkey masterkey authkey appkey sharedkey";
    let letters = letters(name);
    let bare = QUALIFIERS.split(' ').find_map(|word| letters.strip_suffix(word.as_bytes()));
    let ends_in =
        |words: &str| words.split(' ').any(|word| bare.unwrap_or(&letters).ends_with_str(word));
    if ends_in(PASSWORDS) && !ends_in("bypass compass") {
        Some(Holds::Password)
    } else {
        let is_variable = name.ends_with(b"_KEY") && !ends_in("publickey pubkey cachekey gpgkey");
        (ends_in(TOKENS) || is_variable).then_some(Holds::Token)
    }
}

/// Where the value starts that is given to the name ending at `name_end`, and its quote.
fn value_after(text: &[u8], name_end: usize) -> Option<(usize, Option<u8>)> {
    fn skip<'a>(text: &'a [u8], bytes: &[u8]) -> &'a [u8] {
        &text[run_length(text, 40, |byte| bytes.contains(&byte))..]
    }
    let rest = match &text[name_end..] {
        [b'\\', b'"', rest @ ..] | [b'"' | b'\'', b']', rest @ ..] | [b'"' | b'\'', rest @ ..] => {
            rest
        }
        [b'>', rest @ ..] => return Some((text.len() - rest.len(), None)),
        rest => rest,
    };
    let rest = skip(rest, b" \t");
    // A type may stand before the `=`, as in `token: &str = `.
    let in_type = |byte: u8| byte.is_ascii_alphabetic() || b":&' ".contains(&byte);
    let typed = rest.split_at(run_length(rest, 20, in_type));
    let rest = match (rest, typed) {
        ([b':', b'=', rest @ ..] | [b'=', b'>', rest @ ..] | [b'=', rest @ ..], _) => rest,
        (_, ([b':', .., b' '] | b"string ", [b'=', rest @ ..])) | ([b':', rest @ ..], _) => rest,
        _ => return None,
    };
    let (rest, quote) = match skip(rest, b" \t") {
        [b'\\' | b'b' | b'r', quote @ (b'"' | b'\''), rest @ ..]
        | [quote @ (b'"' | b'\'' | b'`'), rest @ ..] => (rest, Some(*quote)),
        rest => (rest, None),
    };
    Some((text.len() - rest.len(), quote))
}

fn is_secret(value: &[u8], holds: Holds, quoted: bool) -> bool {
    let shortest = if holds == Holds::Password { 8 } else { 16 };
    if value.len() < shortest || !value.is_ascii() || value.contains_str("://") {
        return false;
    }
    let has = |wanted: fn(&u8) -> bool| value.iter().any(wanted);
    let has_digit = has(u8::is_ascii_digit);
    let is_code = !quoted && (is_expression(value) || !has_digit && value.len() < 32);
    let is_chosen = holds == Holds::Password
        && has_digit
        && has(u8::is_ascii_alphabetic)
        && (has(|byte| b"!@#%^*".contains(byte))
            || quoted && has(u8::is_ascii_uppercase) && !is_wordy(value));
    let is_generated = is_random(value) && (has_digit || value.len() >= 24);
    !is_code && (is_chosen || is_generated) && !is_placeholder(value)
}

/// A call, an index, or a name in several parts such as `ed25519.PrivateKey`.
fn is_expression(value: &[u8]) -> bool {
    let is_name = |part: &[u8]| {
        !is_random(part) || is_wordy(part.rsplit(u8::is_ascii_digit).next().unwrap_or(part))
    };
    value.find_byteset("([{").is_some()
        || value.contains_str("::")
        || value.find_byteset("._").is_some()
            && value.split(|byte| b"._".contains(byte)).all(is_name)
}

fn vendor(name: &[u8], value: &[u8]) -> Option<&'static str> {
    let name = letters(name);
    let fits = |words: &[&str]| words.iter().all(|word| name.contains_str(word));
    let named = NAMED.iter().find(|(_, words, length)| value.len() == *length && fits(words));
    named.filter(|_| is_random(value)).map(|(kind, ..)| *kind)
}
