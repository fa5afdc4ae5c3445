//! A result or a refusal in words, ready to be printed as text or as JSON.

use serde::Serialize;
use serde_json::{Map, Value};

use super::Palette;
use crate::base::words::one_line;
use crate::base::{Code, Notice, Revision, VerifierReport, Version};
use crate::repo::history::{FileChange, SessionNames};

/// What came of a request, in words for a model or a person.
#[derive(Clone, Debug)]
#[must_use]
pub struct Outcome {
    pub(crate) code: Code,
    pub(crate) message: String,
    pub(crate) layout: Layout,
    pub(crate) body: Vec<Block>,
    /// Diffs are shown whole, rather than cut to an excerpt.
    pub(crate) is_uncut: bool,
    /// For the text form alone.
    pub(crate) names: SessionNames,
    pub(crate) write_applied: bool,
    pub(crate) next_action: Option<String>,
    pub(crate) rev: Option<Revision>,
    pub(crate) files: Vec<FileReport>,
    pub(crate) verifiers: Vec<VerifierReport>,
    pub(crate) warnings: Vec<Notice>,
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
    /// Cells that stand in columns. At a terminal the widest are cut to fit.
    Table(Vec<Row>),
}

pub(crate) type Row = Vec<(Tone, String)>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Tone {
    Plain,
    /// A session's id, which is shown by its name.
    Session,
    Warning,
    Strong,
    Faint,
    Id,
    Added,
    Removed,
}

#[derive(Clone, Debug, Serialize)]
pub(crate) struct FileReport {
    pub path: String,
    pub version: Option<Version>,
    pub before: Option<Version>,
    /// Only reads have it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub truncated: Option<bool>,
}

impl FileReport {
    pub fn new(path: impl ToString, version: Option<Version>) -> Self {
        FileReport { path: path.to_string(), version, before: None, truncated: None }
    }
}

impl From<&FileChange> for FileReport {
    fn from(FileChange { path, before, after }: &FileChange) -> Self {
        let before = before.map(|state| state.version);
        FileReport { before, ..FileReport::new(path, after.map(|state| state.version)) }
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

    /// All that a model needs: the message, diff, hints, verifier output, warnings and next action.
    pub fn content(&self) -> String {
        match &self.raw {
            Some(bytes) => String::from_utf8_lossy(bytes).into_owned(),
            None => self.page(Palette::Verbatim),
        }
    }

    pub(crate) fn new(code: Code, message: impl AsRef<str>) -> Self {
        Outcome {
            code,
            message: one_line(message.as_ref()),
            layout: Layout::MessageFirst,
            body: Vec::new(),
            is_uncut: false,
            names: SessionNames::default(),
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

    pub(crate) fn next(self, action: impl Into<String>) -> Self {
        Outcome { next_action: Some(action.into()), ..self }
    }

    pub(crate) fn text(self, text: impl Into<String>) -> Self {
        self.block(Block::Text(text.into()))
    }

    pub(crate) fn texts(mut self, texts: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.body.extend(texts.into_iter().map(|text| Block::Text(text.into())));
        self
    }

    pub(crate) fn table(self, rows: impl IntoIterator<Item = Row>) -> Self {
        self.block(Block::Table(rows.into_iter().collect()))
    }

    pub(crate) fn diff(self, diff: &str) -> Self {
        self.block(Block::Diff(diff.to_owned()))
    }

    pub(crate) fn block(mut self, block: Block) -> Self {
        self.body.push(block);
        self
    }

    pub(crate) fn with_files(mut self, files: impl IntoIterator<Item = impl Into<FileReport>>) -> Self {
        self.files.extend(files.into_iter().map(Into::into));
        self
    }

    pub(crate) fn with_reports(mut self, verifiers: &[VerifierReport], warnings: &[Notice]) -> Self {
        self.verifiers.extend_from_slice(verifiers);
        self.warnings.extend_from_slice(warnings);
        self
    }

    pub(crate) fn field(mut self, name: &str, value: impl Serialize) -> Self {
        self.fields.insert(name.to_owned(), serde_json::to_value(value).unwrap_or(Value::Null));
        self
    }

    pub(crate) fn warn(mut self, code: &str, message: impl Into<String>) -> Self {
        self.warnings.push(Notice::worded(code, message));
        self
    }
}
