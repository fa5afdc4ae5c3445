//! A hunk as rows of the screen: numbered, wrapped, and with the changed words marked. No I/O.

use std::ops::Range;
use std::time::{Duration, Instant};

use ratatui::style::{Style, Stylize};
use ratatui::text::{Line, Span};
use similar::{Algorithm, DiffTag, capture_diff_slices_deadline};
use unicode_segmentation::UnicodeSegmentation;

use super::text::cells;
use crate::commands::review::ShownHunk;

const TAB_COLUMNS: usize = 4;
/// The words of a larger hunk are not compared, which keeps the step to any hunk quick.
const MAX_COMPARED_BYTES: usize = 200_000;
/// After this long, all the words that are left count as changed.
const PATIENCE: Duration = Duration::from_millis(100);

/// The byte ranges of a line's changed words, in order.
type Marks = Vec<Range<usize>>;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Context,
    Removed,
    Added,
    /// Not a line of the file.
    Remark,
}

struct Row {
    kind: Kind,
    /// In the working file, so a removed line has none. Nor has the rest of a wrapped line.
    number: Option<usize>,
    is_continued: bool,
    /// The text, and whether each piece of it is marked.
    pieces: Vec<(bool, String)>,
}

pub(super) struct Rows {
    rows: Vec<Row>,
    digits: usize,
    /// The columns that are left for text.
    room: usize,
    /// The columns used of the last row.
    used: usize,
}

impl Rows {
    pub fn new(hunk: &ShownHunk, width: usize) -> Rows {
        let digits = (hunk.line + hunk.added.len() + hunk.below.len()).to_string().len().max(3);
        let mut rows = Rows { rows: Vec::new(), digits, room: width.saturating_sub(digits + " + ".len()), used: 0 };
        let (removed_marks, added_marks) = changed_words(&hunk.removed, &hunk.added);
        // A carriage return is only worth showing where lines differ in it.
        let mut lines = [&hunk.above, &hunk.removed, &hunk.added, &hunk.below].into_iter().flatten();
        let ending = if lines.all(|line| line.ends_with("\r\n") || !line.ends_with('\n')) { "\r\n" } else { "\n" };
        for (kind, lines, first, marks) in [
            (Kind::Context, &hunk.above, Some(hunk.line.saturating_sub(hunk.above.len())), Vec::new()),
            (Kind::Removed, &hunk.removed, None, removed_marks),
            (Kind::Added, &hunk.added, Some(hunk.line), added_marks),
            (Kind::Context, &hunk.below, Some(hunk.line + hunk.added.len()), Vec::new()),
        ] {
            for (at, line) in lines.iter().enumerate() {
                let (number, marks) = (first.map(|first| first + at), marks.get(at).map_or(&[][..], Vec::as_slice));
                rows.push_line(kind, number, line.strip_suffix(ending).unwrap_or(line), marks);
                if kind != Kind::Context && !line.ends_with('\n') {
                    rows.push_line(Kind::Remark, None, "No newline at end of file", &[]);
                }
            }
        }
        if rows.rows.is_empty() {
            rows.push_line(Kind::Remark, None, "No lines to show", &[]);
        }
        rows
    }

    pub fn len(&self) -> usize {
        self.rows.len()
    }

    pub fn starting_at(&self, first: usize) -> impl Iterator<Item = Line<'_>> {
        self.rows.iter().skip(first).map(|row| {
            let (sign, style) = match row.kind {
                Kind::Context => ("   ", Style::new()),
                Kind::Removed => (" - ", Style::new().red()),
                Kind::Added => (" + ", Style::new().green()),
                Kind::Remark => (" \\ ", Style::new().dim()),
            };
            let number =
                row.number.map_or(if row.is_continued { "↪" } else { "" }.into(), |number| number.to_string());
            let margin = [format!("{number:>0$}", self.digits).dim(), Span::styled(sign, style)];
            let pieces = row.pieces.iter();
            let text =
                pieces.map(|(is_marked, text)| Span::styled(text, if *is_marked { style.reversed() } else { style }));
            margin.into_iter().chain(text).collect()
        })
    }

    fn push_line(&mut self, kind: Kind, number: Option<usize>, text: &str, marks: &[Range<usize>]) {
        self.rows.push(Row { kind, number, is_continued: false, pieces: Vec::new() });
        self.used = 0;
        let mut done = 0;
        for mark in marks {
            // A mark may include the line's ending.
            let (start, end) = (mark.start.min(text.len()), mark.end.min(text.len()));
            self.push_text(&text[done..start], false);
            self.push_text(&text[start..end], true);
            done = end;
        }
        self.push_text(&text[done..], false);
    }

    fn push_text(&mut self, text: &str, is_marked: bool) {
        for (at, text) in text.split('\t').enumerate() {
            if at > 0 {
                let columns = TAB_COLUMNS - self.used % TAB_COLUMNS;
                self.push_cells(&" ".repeat(columns), columns, is_marked);
            }
            // Most text is plain and fits, and need not be taken apart.
            if self.used + text.len() <= self.room && text.bytes().all(|byte| matches!(byte, b' '..=b'~')) {
                self.push_cells(text, text.len(), is_marked);
            } else {
                cells(text).for_each(|(cell, width)| self.push_cells(&cell, width, is_marked));
            }
        }
    }

    /// Adds text that is not to be broken, on a new row if the last has no room for it.
    fn push_cells(&mut self, text: &str, width: usize, is_marked: bool) {
        let mut row = self.rows.last_mut().expect("a line starts with a row");
        if self.used > 0 && self.used + width > self.room {
            let kind = row.kind;
            row = self.rows.push_mut(Row { kind, number: None, is_continued: true, pieces: Vec::new() });
            self.used = 0;
        }
        match row.pieces.last_mut() {
            Some((was_marked, piece)) if *was_marked == is_marked => piece.push_str(text),
            _ => row.pieces.push((is_marked, text.to_owned())),
        }
        self.used += width;
    }
}

/// The marks of each removed line and each added line, or none at all.
fn changed_words(removed: &[String], added: &[String]) -> (Vec<Marks>, Vec<Marks>) {
    let bytes: usize = removed.iter().chain(added).map(String::len).sum();
    if removed.is_empty() || added.is_empty() || bytes > MAX_COMPARED_BYTES {
        return (Vec::new(), Vec::new());
    }
    let (old, new) = (words(removed), words(added));
    let [old_texts, new_texts] = [&old, &new].map(|words| Vec::from_iter(words.iter().map(|word| word.text)));
    let steps = capture_diff_slices_deadline(Algorithm::Myers, &old_texts, &new_texts, Some(Instant::now() + PATIENCE));
    let changes = steps.iter().filter(|step| step.tag() != DiffTag::Equal);
    let (gone, come) = changes.map(|step| (step.old_range(), step.new_range())).unzip();
    (marks(removed, &old, gone), marks(added, &new, come))
}

/// A run of letters, digits and underscores, or any other character by itself.
struct Word<'a> {
    line: usize,
    start: usize,
    text: &'a str,
}

fn words(lines: &[String]) -> Vec<Word<'_>> {
    let mut words: Vec<Word> = Vec::new();
    for (line, text) in lines.iter().enumerate() {
        let mut was_letter = false;
        for (start, character) in text.grapheme_indices(true) {
            // Scripts that are written wide have no spaces between their words.
            let is_letter = character.starts_with(|first: char| first.is_alphanumeric() || first == '_')
                && (character.is_ascii() || cells(character).all(|(_, width)| width == 1));
            match words.last_mut() {
                Some(word) if is_letter && was_letter => word.text = &text[word.start..start + character.len()],
                _ => words.push(Word { line, start, text: character }),
            }
            was_letter = is_letter;
        }
    }
    words
}

fn marks(lines: &[String], words: &[Word], changed: Vec<Range<usize>>) -> Vec<Marks> {
    let mut marks = vec![Marks::new(); lines.len()];
    for &Word { line, start, text } in changed.into_iter().flat_map(|range| &words[range]) {
        match marks[line].last_mut() {
            Some(last) if lines[line][last.end..start].trim().is_empty() => last.end = start + text.len(),
            _ => marks[line].push(start..start + text.len()),
        }
    }
    // Where a line is nearly all new, marks only point out what happens to match.
    let visible = |text: &str| text.split_whitespace().map(str::len).sum::<usize>();
    for (line, marks) in lines.iter().zip(&mut marks) {
        if 4 * marks.iter().map(|mark| visible(&line[mark.clone()])).sum::<usize>() > 3 * visible(line) {
            marks.clear();
        }
    }
    marks
}
