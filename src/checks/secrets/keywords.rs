//! Finds short keywords in any letter case.
//!
//! An Aho-Corasick automaton for them takes over a millisecond to build, which every hook would pay.

use std::ops::Range;

pub struct Keywords<T> {
    /// Sorted by the slot of their first two bytes.
    words: Vec<(usize, &'static [u8], T)>,
    /// For each slot, where its words start.
    starts: Vec<u16>,
}

const SLOTS: usize = 32 * 32;

/// The low five bits of a letter are the same in both cases.
fn slot(text: &[u8]) -> usize {
    usize::from(text[0] & 31) << 5 | usize::from(text[1] & 31)
}

impl<T: Copy> Keywords<T> {
    /// Each word has at least two bytes.
    pub fn new(words: impl Iterator<Item = (&'static str, T)>) -> Self {
        let mut words: Vec<_> =
            words.map(|(word, value)| (slot(word.as_bytes()), word.as_bytes(), value)).collect();
        words.sort_by_key(|(slot, ..)| *slot);
        let starts =
            (0..=SLOTS).map(|slot| words.partition_point(|word| word.0 < slot) as u16).collect();
        Self { words, starts }
    }

    /// Every occurrence, overlapping ones too, in the order of their starts.
    pub fn find(&self, text: &[u8]) -> impl Iterator<Item = (Range<usize>, T)> {
        let in_slot =
            |slot: usize| usize::from(self.starts[slot])..usize::from(self.starts[slot + 1]);
        let possible = text
            .windows(2)
            .map(slot)
            .map(in_slot)
            .enumerate()
            .filter(|(_, words)| !words.is_empty());
        possible.flat_map(move |(at, words)| {
            self.words[words].iter().filter_map(move |&(_, word, value)| {
                let span = at..at + word.len();
                text.get(span.clone())?.eq_ignore_ascii_case(word).then_some((span, value))
            })
        })
    }
}
