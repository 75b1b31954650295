//! Finds the JSON in a text that may hold prose too, in one pass. Nothing is repaired.

use std::ops::Range;

use serde_json::{Deserializer, Value};

pub struct Piece {
    pub span: Range<usize>,
    /// `None` for text that starts like JSON and then breaks off or goes wrong.
    pub value: Option<Value>,
}

/// The outermost objects and lists of objects, in order.
pub fn pieces(text: &str) -> impl Iterator<Item = Piece> {
    let mut at = 0;
    std::iter::from_fn(move || {
        loop {
            let start = at + text[at..].find(['{', '['])?;
            at = start + 1;
            let inside = text[at..].trim_start();
            let promising = match text.as_bytes()[start] {
                b'{' => {
                    inside.is_empty()
                        || inside.starts_with(['"', '\''])
                        || inside.starts_with("findings")
                }
                _ => inside.starts_with(['{', ']']),
            };
            if !promising {
                continue;
            }
            let rest = &text[start..];
            let mut stream = Deserializer::from_str(rest).into_iter::<Value>();
            let (length, value) = match stream.next()? {
                Ok(value) => (stream.byte_offset(), Some(value)),
                Err(error) if error.is_eof() => (rest.len(), None),
                // Going on from the error, not from the next brace, is what keeps this linear.
                Err(error) => {
                    let lines = rest.split_inclusive('\n').take(error.line().saturating_sub(1));
                    (lines.map(str::len).sum::<usize>() + error.column().saturating_sub(1), None)
                }
            };
            at = text.ceil_char_boundary(start + length.max(1));
            return Some(Piece { span: start..at, value });
        }
    })
}

/// The last complete JSON object in `text` that has this key.
pub fn last_object_with(text: &str, key: &str) -> Option<Value> {
    pieces(text).filter_map(|piece| piece.value).filter(|value| value.get(key).is_some()).last()
}

/// A string as it is, and anything else as JSON.
pub fn text_of(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        other => other.to_string(),
    }
}
