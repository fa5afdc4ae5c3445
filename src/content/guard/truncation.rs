//! A long file that loses most of its text.

use std::collections::HashMap;
use std::hash::BuildHasher;

use super::Texts;
use crate::base::{Finding, Guard};

const LONG_CHARS: usize = 2_000;

pub(super) fn truncation(texts: &Texts<'_>) -> Option<Finding> {
    let (name, before, after) = (texts.name, texts.old_text(), texts.new_text());
    // A character has at most four bytes, so this much has to go. It spares counting those of a large file.
    if texts.hunks().iter().map(|hunk| hunk.before_bytes.len()).sum::<usize>() * 8 < before.len() {
        return None;
    }
    let (had, left) = (before.chars().count(), after.chars().count());
    (had >= LONG_CHARS && left * 2 < had).then(|| Finding {
        guard: Guard::Truncation,
        line: None,
        message: format!("the change leaves {name} with {left} of its {had} characters, less than half"),
        mend: "Give the file's whole text, or edit only the part that changes.".into(),
    })
}

/// The lines that a change adds to its files, by their checksums, with how often. Text that has moved there is not lost.
#[derive(Default)]
pub(crate) struct Gained(HashMap<u64, usize>);

impl Gained {
    pub fn add(&mut self, texts: &Texts<'_>) {
        texts.added().for_each(|(_, line)| *self.0.entry(key(line)).or_default() += 1);
    }

    /// Whether the file keeps half of its text, counting what other files have gained of it. All of them have been added.
    pub fn accounts_for(&self, texts: &Texts<'_>) -> bool {
        let mut used = Gained::default();
        used.add(texts);
        let has_moved = |line: &&str| {
            let count = used.0.entry(key(line)).or_default();
            *count += 1;
            self.0.get(&key(line)).is_some_and(|gained| gained >= count)
        };
        let moved: usize = texts.removed().filter(has_moved).map(|line| line.chars().count()).sum();
        (texts.new_text().chars().count() + moved) * 2 >= texts.old_text().chars().count()
    }
}

/// Moved code is often indented anew.
fn key(line: &str) -> u64 {
    foldhash::fast::FixedState::default().hash_one(line.trim())
}
