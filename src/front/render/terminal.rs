//! The text form of a result. Whatever came from a file or a caller is made inert here, in one place.

use std::fmt::Write;

use anstyle::{AnsiColor, Style};
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use super::{Block, Layout, Outcome, Row, Tone};
use crate::base::words::{excerpt, one_line, printable};
use crate::repo::history::SessionNames;

/// Between a table's columns, and the least that one is cut to.
const GAP: usize = 2;
const MIN_COLUMNS: usize = 12;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Palette {
    /// For JSON, which does its own escaping.
    Verbatim,
    Plain,
    Colour,
}

impl Outcome {
    pub(crate) fn page(&self, palette: Palette) -> String {
        self.page_within(palette, usize::MAX)
    }

    /// Sentences are wrapped and tables are cut to `columns`. Diffs and programs' output stay as they are.
    pub(crate) fn page_within(&self, palette: Palette, columns: usize) -> String {
        let mut page = Page { text: String::new(), palette, columns, names: &self.names };
        if self.layout == Layout::MessageFirst {
            let style = if self.is_error() { AnsiColor::Red.on_default().bold() } else { Style::new().bold() };
            page.prose((style, ""), (style, &self.message));
        }
        for block in &self.body {
            match block {
                Block::Text(text) if self.is_error() && self.verifiers.is_empty() => {
                    page.lines(&self.names.in_prose(text), |_| Style::new())
                }
                Block::Text(text) => page.lines(text, |_| Style::new()),
                Block::Diff(diff) if self.is_uncut => page.lines(diff, diff_style),
                Block::Diff(diff) => page.lines(&excerpt(diff), diff_style),
                Block::Line(spans) => {
                    page.line(&spans.iter().map(|(tone, text)| (tone.style(), text.as_str())).collect::<Vec<_>>());
                }
                Block::Table(rows) => page.table(rows),
            }
        }
        for warning in &self.warnings {
            let label = format!("warning ({}): ", warning.code());
            page.prose((Tone::Warning.style(), &label), (Style::new(), warning.to_string().trim_end()));
        }
        if let Some(action) = &self.next_action {
            page.prose((AnsiColor::Cyan.on_default(), "next: "), (Style::new(), action));
        }
        page.text
    }
}

struct Page<'a> {
    text: String,
    palette: Palette,
    columns: usize,
    names: &'a SessionNames,
}

impl Page<'_> {
    /// A command in backticks stays on one line, so that it can be copied.
    fn prose(&mut self, label: (Style, &str), (style, text): (Style, &str)) {
        let text = self.names.in_prose(text);
        let (sentence, rest) = text.split_at(text.find('\n').unwrap_or(text.len()));
        let (mut label, mut row, mut is_quoted) = (label, String::new(), false);
        let ends_a_word = |it: char| {
            is_quoted ^= it == '`';
            it == ' ' && !is_quoted
        };
        let mut used = label.1.width();
        for word in sentence.split_inclusive(ends_a_word) {
            if !row.is_empty() && used + word.trim_end().width() > self.columns {
                self.line(&[label, (style, std::mem::take(&mut row).trim_end())]);
                (label, used) = ((Style::new(), "  "), 2);
            }
            row.push_str(word);
            used += word.width();
        }
        self.line(&[label, (style, &(row + rest))]);
    }

    /// A row's last cell is not padded, and so does not widen its column.
    fn table(&mut self, rows: &[Row]) {
        let cell = |(tone, text): &(Tone, String)| {
            (*tone, one_line(&if *tone == Tone::Session { self.names.short(text) } else { text.clone() }))
        };
        let mut rows = Vec::from_iter(rows.iter().map(|row| Vec::from_iter(row.iter().map(cell))));
        rows.iter_mut().for_each(|row| while row.pop_if(|(_, text)| text.is_empty()).is_some() {});
        let mut widths = vec![0; rows.iter().map(Vec::len).max().unwrap_or(0)];
        for row in &rows {
            let cells = widths.iter_mut().zip(&row[..row.len().saturating_sub(1)]);
            cells.for_each(|(width, (_, text))| *width = text.width().max(*width));
        }
        let padded =
            |widths: &[usize]| widths.iter().filter(|width| **width > 0).map(|width| width + GAP).sum::<usize>();
        let last = rows
            .iter()
            .filter(|row| row.len() == widths.len())
            .filter_map(|row| row.last())
            .map(|(_, text)| text.width())
            .max();
        let room = self.columns.saturating_sub(last.unwrap_or(0).min(self.columns / 6));
        for _ in room..padded(&widths) {
            widths.iter_mut().max().filter(|width| **width > MIN_COLUMNS).into_iter().for_each(|width| *width -= 1);
        }
        for row in &rows {
            let Some(((tone, last), cells)) = row.split_last() else { continue };
            let pad = |((tone, text), width): (&(Tone, String), &usize)| {
                let text = cut(text, *width);
                (tone.style(), text.clone() + &" ".repeat(width + GAP - text.width()))
            };
            let mut spans = Vec::from_iter(cells.iter().zip(&widths).filter(|(_, width)| **width > 0).map(pad));
            spans.push((
                tone.style(),
                cut(last, self.columns.saturating_sub(padded(&widths[..cells.len()])).max(MIN_COLUMNS)),
            ));
            self.line(&Vec::from_iter(spans.iter().map(|(style, text)| (*style, text.as_str()))));
        }
    }

    fn lines(&mut self, text: &str, style_of: fn(&str) -> Style) {
        for line in text.split_terminator('\n') {
            let line = if self.palette == Palette::Verbatim { line } else { line.strip_suffix('\r').unwrap_or(line) };
            self.line(&[(style_of(line), line)]);
        }
    }

    fn line(&mut self, spans: &[(Style, &str)]) {
        for (style, text) in spans {
            match self.palette {
                Palette::Verbatim => self.text.push_str(text),
                Palette::Plain => self.text.push_str(&printable(text)),
                Palette::Colour => {
                    let _ = write!(self.text, "{style}{}{style:#}", printable(text));
                }
            }
        }
        self.text.push('\n');
    }
}

impl Tone {
    fn style(self) -> Style {
        match self {
            Tone::Plain => Style::new(),
            Tone::Session => AnsiColor::Cyan.on_default(),
            Tone::Warning => AnsiColor::Yellow.on_default(),
            Tone::Strong => Style::new().bold(),
            Tone::Faint => Style::new().dimmed(),
            Tone::Id => AnsiColor::Yellow.on_default(),
            Tone::Added => AnsiColor::Green.on_default(),
            Tone::Removed => AnsiColor::Red.on_default(),
        }
    }
}

fn diff_style(line: &str) -> Style {
    const HEADERS: [&str; 6] = ["--- a/", "+++ b/", "--- \"a/", "+++ \"b/", "--- /dev/null", "+++ /dev/null"];
    match line.as_bytes().first() {
        _ if HEADERS.iter().any(|header| line.starts_with(header)) => Tone::Strong.style(),
        Some(b'+') => Tone::Added.style(),
        Some(b'-') => Tone::Removed.style(),
        Some(b'@') => AnsiColor::Cyan.on_default(),
        _ => Style::new(),
    }
}

fn cut(text: &str, columns: usize) -> String {
    let mut used = 0;
    let fits = |it: &char| {
        used += it.width().unwrap_or(0).max(1);
        used < columns
    };
    if text.width() <= columns { text.into() } else { text.chars().take_while(fits).chain(['…']).collect() }
}
