//! The usual kinds of defect and the words for them. They tell two defects on one line apart, and
//! join two accounts of one defect that have no word in common.

use super::words::{Term, is_in_word, term};

/// Whole words, unless they end in `*`.
const SPECIFIC: [&str; 19] = [
    "inject*,sqli,xss,cross site scripting,unescaped,escaping,unsanitized,sanitiz*,sanitis*,parameteriz*,\
     prepared statement*,arbitrary,traversal,ssrf,metacharacter*",
    "authoriz*,authoris*,unauthori*,unauthenticated,permission*,privilege*,access control,ownership,csrf,idor",
    "secret*,credential*,plaintext,plain text,sensitive data,pii,disclos*,exposes,exposed",
    "md5,sha1,cryptograph*,predictable,constant time,timing attack*,unsalted,entropy",
    "null,nil,none,undefined,nullable,nullptr,npe,nullpointer*,dereferenc*,attributeerror,nomethoderror,uninitiali*",
    "off by one,bounds,out of range,indexerror,past the end,last element,last item,one too,fencepost,overrun*",
    "overflow*,underflow*,wraps around,wraparound",
    "by zero,zerodivision*,divisor,denominator",
    "rounding,rounded,rounds,precision,floating point,truncat*,integer division",
    "race,races,racy,concurren*,thread*,atomic*,synchroniz*,deadlock*,mutex,toctou,simultaneous*,interleav*",
    "await*,unawaited,promise*,fire and forget,coroutine*",
    "leak*,unclosed,closed,closing,released,freed,disposed,descriptor*,exhaust*",
    "performance,slow*,quadratic,inefficien*,expensive,n 1,latency,full table,table scan,round trip*",
    "timeout*,hang,hangs,forever,infinite*,indefinitely,never terminates",
    "swallow*,silently ignor*,ignored,discard*,suppress*,error handling",
    "timezone*,time zone*,utc,daylight",
    "typo*,misspel*,spelling,naming,rename*,readab*,style,magic number*,unused,dead code",
    "docstring*,documentation,docs,readme,undocumented",
    "untested,coverage,no test*,missing test*",
];

/// These describe the cause or the effect of many specific kinds.
const BROAD: [&str; 2] = [
    "validat*,unvalidated,unchecked,nothing checks,never checked,not checked,untrusted,input*,malformed,user supplied,user controlled",
    "corrupt*,garbage,wrong value*,wrong result*,incorrect result*,incorrect value*",
];

/// A set of kinds, one bit each.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Kinds {
    specific: u32,
    broad: u32,
}

impl Kinds {
    pub fn of(text: &str) -> Self {
        let text = text.to_lowercase();
        let words: Vec<_> =
            text.split(|c| !is_in_word(c)).filter(|word| !word.is_empty()).collect();
        let spaced = format!(" {} ", words.join(" "));
        let is_said = |phrase: &str| {
            let stem = phrase.trim_end_matches('*');
            let ends_word =
                |at: usize| stem != phrase || spaced[at + stem.len()..].starts_with(' ');
            spaced.contains(stem)
                && spaced
                    .match_indices(stem)
                    .any(|(at, _)| spaced[..at].ends_with(' ') && ends_word(at))
        };
        let bits = |kinds: &[&str]| {
            kinds
                .iter()
                .fold(0, |bits, phrases| bits << 1 | u32::from(phrases.split(',').any(is_said)))
        };
        Self { specific: bits(&SPECIFIC), broad: bits(&BROAD) }
    }

    /// A term for each specific kind, which all its synonyms share.
    pub fn terms(self) -> impl Iterator<Item = Term> {
        (0..SPECIFIC.len())
            .filter(move |bit| self.specific >> bit & 1 == 1)
            .map(|bit| term(&format!("kind {bit}")))
    }

    /// Whether both are of a known kind, and not of the same.
    pub fn conflict(self, other: Self) -> bool {
        match (self.specific, other.specific) {
            (0, _) | (_, 0) => false,
            (ours, theirs) => ours & theirs == 0,
        }
    }

    pub fn agree(self, other: Self) -> bool {
        !self.conflict(other) && (self.specific & other.specific | self.broad & other.broad) != 0
    }

    /// Whether both name the same specific kinds, or none.
    pub fn are_as_specific_as(self, other: Self) -> bool {
        self.specific == other.specific
    }

    /// Whether this names a specific kind that `other` does not.
    pub fn goes_beyond(self, other: Self) -> bool {
        self.specific & !other.specific != 0
    }
}
