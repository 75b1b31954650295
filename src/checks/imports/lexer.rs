//! Just enough of six languages' syntax to tell code from comments and strings.

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Language {
    C,
    Go,
    JavaScript,
    Python,
    Ruby,
    Rust,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Token<'a> {
    Word(&'a str),
    /// What a string literal holds, with its escapes as they are written.
    Text(&'a str),
    Sign(char),
}

/// The tokens of a file, in order, and where each starts.
#[derive(Default)]
pub struct Lexed<'a> {
    pub tokens: Vec<Token<'a>>,
    pub lines: Vec<u32>,
    pub columns: Vec<usize>,
}

impl<'a> Lexed<'a> {
    /// Each position, with the tokens from there on.
    pub fn tails(&self) -> impl Iterator<Item = (usize, &[Token<'a>])> {
        (0..self.tokens.len()).map(|at| (at, &self.tokens[at..]))
    }

    pub fn before(&self, at: usize) -> Option<Token<'a>> {
        Some(self.tokens[at.checked_sub(1)?])
    }

    pub fn starts_line(&self, at: usize) -> bool {
        at == 0 || self.lines[at - 1] < self.lines[at]
    }

    /// The tokens from `at` to the end of its line.
    pub fn rest_of_line(&self, at: usize) -> &[Token<'a>] {
        &self.tokens[at..self.lines.partition_point(|&line| line <= self.lines[at])]
    }

    /// For each token, whether it is in the body of an `opener` block that is closed, at the same
    /// indentation, by a line that `forgives`.
    pub fn guarded(&self, opener: &str, forgives: impl Fn(&[Token]) -> bool) -> Vec<bool> {
        let mut guarded = vec![false; self.tokens.len()];
        let mut open: Vec<usize> = Vec::new();
        for at in (0..self.tokens.len()).filter(|&at| self.starts_line(at)) {
            while let Some(start) = open.pop_if(|start| self.columns[at] <= self.columns[*start]) {
                if self.columns[at] == self.columns[start] && forgives(self.rest_of_line(at)) {
                    guarded[start..at].fill(true);
                }
            }
            if self.tokens[at] == Token::Word(opener) {
                open.push(at);
            }
        }
        guarded
    }
}

pub fn lex(text: &str, language: Language) -> Lexed<'_> {
    let mut lexer = Lexer { language, previous: None, heredoc: None };
    let mut lexed = Lexed::default();
    let (mut at, mut line, mut line_start) = (0, 1, 0);
    while at < text.len() {
        let rest = &text[at..];
        let (length, token) = lexer.next(rest, at == line_start);
        if let Some(token) = token {
            lexer.previous = Some(token);
            lexed.tokens.push(token);
            lexed.lines.push(line);
            lexed.columns.push(at - line_start);
        }
        for (offset, _) in rest[..length].match_indices('\n') {
            (line, line_start) = (line + 1, at + offset + 1);
        }
        at += length;
    }
    lexed
}

struct Lexer<'a> {
    language: Language,
    previous: Option<Token<'a>>,
    /// The word that ends the Ruby here-document which starts on the next line.
    heredoc: Option<&'a str>,
}

impl<'a> Lexer<'a> {
    /// The length of what `rest` starts with, and its token unless it is space or a comment.
    fn next(&mut self, rest: &'a str, starts_line: bool) -> (usize, Option<Token<'a>>) {
        use Language::*;
        let through = |end: &str| rest.find(end).map_or(rest.len(), |at| at + end.len());
        let line = || rest.find('\n').unwrap_or(rest.len());
        let first = rest.chars().next().unwrap_or_default();
        if starts_line && let Some(end) = self.heredoc.take() {
            let body = rest.split_inclusive('\n').take_while(|line| line.trim() != end);
            return (body.map(str::len).sum(), None);
        }
        match (self.language, rest.as_bytes()) {
            _ if first.is_whitespace() => (first.len_utf8(), None),
            (Python | Ruby, [b'#', ..]) | (C | Go | JavaScript | Rust, [b'/', b'/', ..]) => {
                (line(), None)
            }
            (Rust, [b'/', b'*', ..]) => (nested_comment(rest), None),
            (C | Go | JavaScript, [b'/', b'*', ..]) => (through("*/"), None),
            (JavaScript, [b'<', b'!', b'-', b'-', ..]) => (through("-->"), None),
            (Ruby, _) if starts_line && rest.starts_with("=begin") => (through("\n=end"), None),
            (Ruby, _) if starts_line && rest.starts_with("__END__") => (rest.len(), None),
            (Ruby, [b'<', b'<', b'~' | b'-' | b'A'..=b'Z', ..]) => {
                let name = word(rest[2..].trim_start_matches(['~', '-', '\'', '"']));
                self.heredoc = Some(name).filter(|name| !name.is_empty());
                (2, Some(Token::Sign('<')))
            }
            (Python, [b'"', b'"', b'"', ..] | [b'\'', b'\'', b'\'', ..]) => {
                quoted(rest, &rest[..3], true)
            }
            (Go, [b'`', ..]) => raw(rest, 1, "`"),
            (JavaScript, [b'`', ..]) | (Rust, [b'"', ..]) => quoted(rest, &rest[..1], true),
            // A lifetime or a label, unless it closes at once.
            (Rust, [b'\'', next, ..]) if *next != b'\\' && rest.chars().nth(2) != Some('\'') => {
                (1, None)
            }
            (_, [b'"' | b'\'', ..]) => quoted(rest, &rest[..1], false),
            (JavaScript | Ruby, [b'/', ..]) if self.expects_value() => {
                (quoted(rest, "/", false).0, None)
            }
            _ if !word(rest).is_empty() => self.word_or_raw_string(rest),
            _ => (first.len_utf8(), Some(Token::Sign(first))),
        }
    }

    /// Where a `/` starts a regular expression and does not divide.
    fn expects_value(&self) -> bool {
        match self.previous {
            Some(Token::Sign(sign)) => "(,=:[!&|?;~".contains(sign),
            Some(Token::Word(word)) => matches!(word, "return" | "when"),
            Some(Token::Text(_)) | None => false,
        }
    }

    fn word_or_raw_string(&self, rest: &'a str) -> (usize, Option<Token<'a>>) {
        let word = word(rest);
        let after = &rest[word.len()..];
        match (self.language, word) {
            (Language::Rust, "r" | "br" | "cr") => {
                let hashes = &after[..after.len() - after.trim_start_matches('#').len()];
                if after[hashes.len()..].starts_with('"') {
                    return raw(rest, word.len() + hashes.len() + 1, &format!("\"{hashes}"));
                } else if hashes.len() == 1 {
                    // The `r#` of a raw identifier.
                    return (word.len() + 1, None);
                }
            }
            (Language::C, "R") if after.starts_with('"') => {
                if let Some(open) = after.bytes().take(18).position(|byte| byte == b'(') {
                    return raw(rest, open + 2, &format!("){}\"", &after[1..open]));
                }
            }
            _ => {}
        }
        (word.len(), Some(Token::Word(word)))
    }
}

fn word(text: &str) -> &str {
    &text[..text.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(text.len())]
}

/// A string that is not closed ends with its line, so a stray quote in markup costs one line.
fn quoted<'a>(rest: &'a str, quote: &str, spans_lines: bool) -> (usize, Option<Token<'a>>) {
    let bytes = rest.as_bytes();
    let mut at = quote.len();
    while at < bytes.len() {
        match bytes[at] {
            b'\\' => at += 1,
            b'\n' if !spans_lines => return (at, None),
            _ if bytes[at..].starts_with(quote.as_bytes()) => {
                return (at + quote.len(), Some(Token::Text(&rest[quote.len()..at])));
            }
            _ => {}
        }
        at += 1;
    }
    (rest.len(), None)
}

fn raw<'a>(rest: &'a str, start: usize, end: &str) -> (usize, Option<Token<'a>>) {
    match rest[start..].split_once(end) {
        Some((text, _)) => (start + text.len() + end.len(), Some(Token::Text(text))),
        None => (rest.len(), None),
    }
}

fn nested_comment(rest: &str) -> usize {
    let (mut depth, mut at) = (0, 0);
    while let Some(pair) = rest.as_bytes().get(at..at + 2) {
        match pair {
            b"/*" => (depth, at) = (depth + 1, at + 2),
            b"*/" if depth == 1 => return at + 2,
            b"*/" => (depth, at) = (depth - 1, at + 2),
            _ => at += 1,
        }
    }
    rest.len()
}
