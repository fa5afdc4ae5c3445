//! The refusal of old text that is not in the file, with what it takes to get it right on the next try.

use super::Document;
use super::difference::differences;
use super::fold::fold;
use super::lines::{line_at, with_lf};
use super::listing::without_number;
use super::nearest::{Nearest, is_in_a_word, nearest};
use crate::base::{Error, Miss, TextError};

/// Shorter new text that is in the file several times is there by chance.
const TELLING_BYTES: usize = 16;

impl Document<'_> {
    /// `new` only serves to tell whether the change is already applied.
    /// With `whole_lines`, as in a patch, the hint has whole lines too.
    pub fn no_match(&self, old: &str, new: &str, whole_lines: bool) -> Error {
        let mut miss = Miss { name: self.name.into(), is_file_empty: self.text().is_empty(), ..Miss::default() };
        let mut old = with_lf(old);
        if let Some(bare) = without_numbers(&old) {
            (miss.has_line_numbers, old) = (true, bare.into());
        } else if let Some(plain) = unescaped(&old).filter(|plain| self.matches(plain).next().is_some()) {
            (miss.has_escapes, old) = (true, plain.into());
        }
        let text = self.text_with_lf();
        let near = nearest(text, &old, whole_lines);
        // What a deletion keeps of the old text is in the file beforehand too.
        let is_yet_to_delete = near.as_ref().is_some_and(|near| {
            let (old, new) = (fold(&old), fold(new));
            old != new && old.contains(&new) && fold(&text[near.range.clone()]).contains(&old)
        });
        miss.applied_at = self.line_of_applied(new).filter(|_| !is_yet_to_delete);
        if let Some(Nearest { range: found, rivals, lacks }) = near {
            let line = line_at(text.as_bytes(), found.start);
            miss.differences = differences(&text[found.clone()], &old, line);
            miss.rivals = rivals.iter().take(10).map(|start| line_at(text.as_bytes(), *start)).collect();
            miss.lacks = lacks;
            miss.nearest = Some((line, text[found].to_owned()));
        }
        TextError::NoMatch(miss.into()).into()
    }

    fn line_of_applied(&self, new: &str) -> Option<usize> {
        let mut matches = self.matches(new);
        let first = matches.next()?;
        let telling = match new.trim().len() {
            0 => false,
            TELLING_BYTES.. => true,
            _ => matches.next().is_none() && ![first.start, first.end].iter().any(|at| is_in_a_word(self.text(), *at)),
        };
        telling.then(|| line_at(self.text().as_bytes(), first.start))
    }
}

/// `old` without the numbers of a read, if its lines have them. A copy often starts after the first number.
fn without_numbers(old: &str) -> Option<String> {
    let mut lines = old.split_inclusive('\n');
    let first = lines.next()?;
    let rest: String = lines.map(without_number).collect::<Option<_>>()?;
    let bare = without_number(first).unwrap_or(first).to_owned() + &rest;
    (bare.len() < old.len() && old.contains(['\t', '→'])).then_some(bare)
}

/// What a caller who escaped the text once too often meant.
fn unescaped(old: &str) -> Option<String> {
    let plain = old.replace("\\n", "\n").replace("\\t", "\t").replace("\\\"", "\"");
    (plain != old).then_some(plain)
}
