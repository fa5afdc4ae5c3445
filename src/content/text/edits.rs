//! The four ways to change a text, each as splices.

use super::encoding::BOM;
use super::lines::{LineEndings, back_lines, skip_lines, without_ending};
use super::{Document, Splice};
use crate::base::{ChangeError, Result, TextError};

/// What replacing every match may write in total. A short request could otherwise ask for terabytes.
const MAX_REPLACEMENT_BYTES: usize = 128 << 20;

impl Document<'_> {
    /// Replaces the one match of `old`, or with `all` every one from left to right.
    pub fn replace(&self, old: &str, new: &str, all: bool) -> Result<Vec<Splice>> {
        if old.is_empty() {
            return Err(ChangeError::EmptyOldText.into());
        }
        let text = self.styled(new);
        let mut matches = self.matches(old);
        let Some(first) = matches.next() else { return Err(self.no_match(old, new, false)) };
        if !all && matches.next().is_some() {
            return Err(self.ambiguous(self.matches(old)));
        }
        let (mut written, mut done, mut splices) = (0, 0, Vec::<Splice>::new());
        for range in std::iter::once(first).chain(matches) {
            if range.start < done {
                continue;
            }
            (written, done) = (written + text.len(), range.end);
            if written > MAX_REPLACEMENT_BYTES && !splices.is_empty() {
                return Err(TextError::TooManyReplacements {
                    name: self.name.into(),
                    max_bytes: MAX_REPLACEMENT_BYTES,
                }
                .into());
            }
            let text = self.fitted(&text, range.end);
            match splices.last_mut().filter(|last| (last.range.len(), last.text.len()) == (range.len(), text.len())) {
                Some(last) => last.repeats.push(range.start),
                None => splices.push(Splice::new(range, text)),
            }
        }
        Ok(splices)
    }

    /// A shell's `"$(...)"` cuts the LF off a final CRLF. Right before one of the file's endings, the CR that is left
    /// would double it or give it the other style.
    fn fitted<'t>(&self, text: &'t str, before: usize) -> &'t str {
        let rest = &self.text()[before..];
        let meets_an_ending =
            (rest.starts_with('\n') || rest.starts_with("\r\n")) && !self.text()[..before].ends_with('\r');
        text.strip_suffix('\r').filter(|_| meets_an_ending && self.line_endings() != LineEndings::Mixed).unwrap_or(text)
    }

    /// Inserts whole lines; 0 is the top. A missing final newline stays missing.
    pub fn insert(&self, after_line: usize, text: &str) -> Result<Vec<Splice>> {
        let lines = self.line_count();
        if after_line > lines {
            return Err(TextError::InsertPastEnd { name: self.name.into(), after_line, line_count: lines }.into());
        }
        let completed = if text.ends_with('\r') { &format!("{text}\n") } else { text };
        let text = self.styled(self.without_stray_bom(completed));
        if text.is_empty() {
            return Ok(Vec::new());
        }
        let at = skip_lines(self.text().as_bytes(), 0, after_line);
        let ending = self.ending_for(&text, at);
        let text = if at > 0 && !self.text()[..at].ends_with('\n') {
            // A blank last line cannot do without its newline.
            let trimmed = without_ending(&text);
            [ending, if trimmed.is_empty() || trimmed.ends_with('\n') { &text } else { trimmed }].concat()
        } else {
            [&*text, if text.ends_with('\n') { "" } else { ending }].concat()
        };
        Ok(vec![Splice::new(at..at, text)])
    }

    pub fn append(&self, text: &str) -> Vec<Splice> {
        let end = self.text().len();
        vec![Splice::new(end..end, self.styled(self.without_stray_bom(text)))]
    }

    /// Replaces all the text. The file's BOM, encoding and style of line ending stay.
    pub fn rewrite(&self, text: &str) -> Vec<Splice> {
        vec![Splice::new(0..self.text().len(), self.styled(self.without_stray_bom(text)))]
    }

    /// A BOM before new text comes from the file that the text was saved in. Only a file without bytes takes it on.
    fn without_stray_bom<'t>(&self, text: &'t str) -> &'t str {
        if self.is_blank() && !self.encoding.bom().is_empty() { text } else { text.strip_prefix(BOM).unwrap_or(text) }
    }

    /// The ending to add to `text` at `at`: its own kind, else that of the lines nearby.
    fn ending_for(&self, text: &str, at: usize) -> &'static str {
        let file = self.text();
        let nearby = &file[back_lines(file.as_bytes(), at, 1)..skip_lines(file.as_bytes(), 0, 1).max(at)];
        match (LineEndings::of(text), LineEndings::of(nearby)) {
            (LineEndings::Crlf, _) | (LineEndings::None, LineEndings::Crlf) => "\r\n",
            _ => "\n",
        }
    }
}
