//! The text form of a result. Whatever came from a file or a caller is made inert here, in one place.

use std::fmt::Write;

use anstyle::{AnsiColor, Style};

use super::{Block, Layout, Outcome, Tone};
use crate::base::words::{excerpt, printable};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Palette {
    /// For JSON, which does its own escaping.
    Verbatim,
    Plain,
    Colour,
}

impl Outcome {
    pub(crate) fn page(&self, palette: Palette) -> String {
        let mut page = Page { text: String::new(), palette };
        if self.layout == Layout::MessageFirst {
            let style = if self.is_error() { AnsiColor::Red.on_default().bold() } else { Style::new().bold() };
            page.line(&[(style, &self.message)]);
        }
        for block in &self.body {
            match block {
                Block::Text(text) => page.lines(text, |_| Style::new()),
                Block::Diff(diff) if self.is_uncut => page.lines(diff, diff_style),
                Block::Diff(diff) => page.lines(&excerpt(diff), diff_style),
                Block::Line(spans) => {
                    page.line(&spans.iter().map(|(tone, text)| (tone.style(), text.as_str())).collect::<Vec<_>>());
                }
            }
        }
        for warning in &self.warnings {
            let label = format!("warning ({}): ", warning.code());
            page.line(&[(AnsiColor::Yellow.on_default(), &label), (Style::new(), warning.to_string().trim_end())]);
        }
        if let Some(action) = &self.next_action {
            page.line(&[(AnsiColor::Cyan.on_default(), "next: "), (Style::new(), action)]);
        }
        page.text
    }
}

struct Page {
    text: String,
    palette: Palette,
}

impl Page {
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
