//! The result that every request ends in, success or refusal, and its renderings. No I/O.

mod code;
mod error;
mod json;
mod terminal;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

pub use code::Code;
pub(crate) use error::{Error, IoContext, Result};
pub(crate) use json::json_line;
pub(crate) use terminal::{Palette, one_line, printable};

/// The most that a diff, a hint or a verifier's output takes up in a result.
pub(crate) const EXCERPT_BYTES: usize = 16_000;

/// What came of a request.
#[derive(Clone, Debug)]
#[must_use]
pub struct Outcome {
    pub(crate) code: Code,
    pub(crate) message: String,
    pub(crate) layout: Layout,
    pub(crate) body: Vec<Block>,
    /// Diffs are shown whole, rather than cut to [`EXCERPT_BYTES`].
    pub(crate) is_uncut: bool,
    pub(crate) write_applied: bool,
    pub(crate) next_action: Option<NextAction>,
    pub(crate) rev: Option<String>,
    pub(crate) files: Vec<FileReport>,
    pub(crate) verifiers: Vec<VerifierReport>,
    pub(crate) warnings: Vec<Warning>,
    /// JSON fields that only some commands have.
    pub(crate) fields: Map<String, Value>,
    /// Exact bytes that stand in for the whole text form, as for `read --raw`.
    pub(crate) raw: Option<Vec<u8>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Layout {
    MessageFirst,
    /// A read: the content is the file's text alone.
    BodyOnly,
}

/// A part of `content`. The kind only decides the colours.
#[derive(Clone, Debug)]
pub(crate) enum Block {
    Text(String),
    Diff(String),
    Line(Vec<(Tone, String)>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Tone {
    Plain,
    Strong,
    Faint,
    Id,
    Added,
    Removed,
}

/// How the caller passes options, which is how a next action has to name them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Terms {
    Flags,
    Json,
}

#[derive(Clone, Debug)]
pub(crate) struct NextAction {
    flags: String,
    json: Option<String>,
}

#[derive(Clone, Debug, Serialize)]
pub(crate) struct FileReport {
    pub path: String,
    pub version: Option<String>,
    pub before: Option<String>,
    /// Only reads have it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub truncated: Option<bool>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct VerifierReport {
    pub name: String,
    pub command: String,
    pub status: VerifierStatus,
    pub exit_code: Option<i32>,
    pub output: String,
    pub duration_ms: u64,
    pub mounted: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum VerifierStatus {
    Passed,
    Failed,
    Timeout,
    Unavailable,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Warning {
    pub code: String,
    pub message: String,
}

impl VerifierReport {
    /// How long it ran, for people.
    pub fn duration(&self) -> String {
        match self.duration_ms {
            millis @ ..1_000 => format!("{millis} ms"),
            millis => format!("{:.1} s", millis as f64 / 1e3),
        }
    }
}

impl Warning {
    pub fn new(code: &str, message: impl Into<String>) -> Self {
        Warning { code: code.to_owned(), message: message.into() }
    }
}

impl FileReport {
    pub fn new(path: impl ToString, version: Option<impl ToString>, before: Option<impl ToString>) -> Self {
        FileReport {
            path: path.to_string(),
            version: version.map(|version| version.to_string()),
            before: before.map(|version| version.to_string()),
            truncated: None,
        }
    }
}

impl NextAction {
    pub fn in_terms(&self, terms: Terms) -> &str {
        match (terms, &self.json) {
            (Terms::Json, Some(json)) => json,
            _ => &self.flags,
        }
    }
}

impl Outcome {
    /// The code that names this outcome.
    pub fn code(&self) -> Code {
        self.code
    }

    /// Whether the request was refused or failed.
    pub fn is_error(&self) -> bool {
        self.code.exit_status() != 0
    }

    /// One line that says what happened.
    pub fn message(&self) -> &str {
        &self.message
    }

    pub(crate) fn new(code: Code, message: impl AsRef<str>) -> Self {
        Outcome {
            code,
            message: one_line(message.as_ref()),
            layout: Layout::MessageFirst,
            body: Vec::new(),
            is_uncut: false,
            write_applied: false,
            next_action: None,
            rev: None,
            files: Vec::new(),
            verifiers: Vec::new(),
            warnings: Vec::new(),
            fields: Map::new(),
            raw: None,
        }
    }

    pub(crate) fn ok(message: impl AsRef<str>) -> Self {
        Outcome::new(Code::Ok, message)
    }

    /// Text of the program's own that is printed just as it is, such as a completion script.
    pub(crate) fn verbatim(message: &str, text: String) -> Self {
        Outcome { layout: Layout::BodyOnly, raw: Some(text.clone().into()), ..Outcome::ok(message) }.text(text)
    }

    pub(crate) fn text(self, text: impl Into<String>) -> Self {
        self.block(Block::Text(text.into()))
    }

    pub(crate) fn block(mut self, block: Block) -> Self {
        self.body.push(block);
        self
    }

    pub(crate) fn field(mut self, name: &str, value: impl Serialize) -> Self {
        self.set_field(name, value);
        self
    }

    pub(crate) fn set_field(&mut self, name: &str, value: impl Serialize) {
        self.fields.insert(name.to_owned(), serde_json::to_value(value).unwrap_or(Value::Null));
    }

    pub(crate) fn warn(&mut self, code: &str, message: impl Into<String>) {
        self.warnings.push(Warning::new(code, message));
    }

    /// The `content` field: all that a model needs, with the file's own characters.
    pub(crate) fn content(&self, terms: Terms) -> String {
        match &self.raw {
            Some(bytes) => String::from_utf8_lossy(bytes).into_owned(),
            None => self.render(terms, Palette::Verbatim),
        }
    }
}

/// Cuts `text` to [`EXCERPT_BYTES`], keeping its head and its tail.
pub(crate) fn excerpt(text: &str) -> String {
    if text.len() <= EXCERPT_BYTES {
        return text.to_owned();
    }
    let half = (EXCERPT_BYTES - 64) / 2;
    let head = &text[..text.floor_char_boundary(half)];
    let tail = &text[text.ceil_char_boundary(text.len() - half)..];
    // At the end of a line, unless that gives up much.
    let head = head.rsplit_once('\n').filter(|(_, cut)| cut.len() < half / 8).map_or(head, |(lines, _)| lines);
    let tail = tail.split_once('\n').filter(|(cut, _)| cut.len() < half / 8).map_or(tail, |(_, lines)| lines);
    format!("{head}\n[... {} bytes left out ...]\n{tail}", text.len() - head.len() - tail.len())
}

/// `1 file`, `2 files`.
pub(crate) fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// `a, b and 3 more`.
pub(crate) fn listed<T: std::fmt::Display>(items: impl ExactSizeIterator<Item = T>, most: usize) -> String {
    let more = items.len().saturating_sub(most);
    let names = items.take(most).map(|item| item.to_string()).collect::<Vec<_>>().join(", ");
    if more > 0 { format!("{names} and {more} more") } else { names }
}

#[cfg(test)]
mod tests {
    #[test]
    fn an_excerpt_keeps_whole_lines_where_it_can_and_whole_characters_always() {
        let cut = super::excerpt(&"+a line\n".repeat(5_001));
        assert_eq!(cut.lines().filter(|line| *line != "+a line").count(), 1);
        assert!((15_000..=super::EXCERPT_BYTES).contains(&super::excerpt(&"\u{65e5}".repeat(9_000)).len()));
    }
}
