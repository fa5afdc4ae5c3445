//! What `check` can find.

use std::fmt;

use serde::{Serialize, Serializer};

use crate::outcome::{Code, one_line};
use crate::project::ProjectPath;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Rule {
    /// One that the gate has too.
    Gate(Code),
    ConflictMarker,
    EncodingChanged,
    LineEndingsChanged,
    Ungated,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Severity {
    Error,
    Warning,
}

#[derive(Clone, Debug, Serialize)]
pub(super) struct Finding {
    #[serde(rename = "code")]
    pub rule: Rule,
    pub path: ProjectPath,
    pub line: Option<usize>,
    pub severity: Severity,
    pub message: String,
    /// A verifier's output.
    #[serde(skip)]
    pub detail: String,
}

impl Rule {
    /// Each with a description for code scanning tools.
    pub(super) const ALL: [(Rule, &str); 10] = [
        (Rule::Gate(Code::Truncation), "A long file lost more than half of its text."),
        (Rule::Gate(Code::Placeholder), "A new comment stands for text that was left out."),
        (Rule::Gate(Code::LineNumbers), "New text still has the line numbers of a read."),
        (Rule::Gate(Code::Syntax), "A JSON, TOML or YAML file no longer parses."),
        (Rule::ConflictMarker, "A merge conflict's marker was left in a file."),
        (Rule::EncodingChanged, "A file lost or gained a BOM, or has a new replacement character."),
        (Rule::LineEndingsChanged, "A file's line endings changed."),
        (Rule::Gate(Code::VerifyFailed), "A verifier fails on the changed tree."),
        (Rule::Gate(Code::Protected), "A file changed that the gate would not let an agent change."),
        (Rule::Ungated, "A file's content did not come through the gate."),
    ];

    pub fn name(self) -> &'static str {
        match self {
            Rule::Gate(code) => code.name(),
            Rule::ConflictMarker => "conflict_marker",
            Rule::EncodingChanged => "encoding_changed",
            Rule::LineEndingsChanged => "line_endings_changed",
            Rule::Ungated => "ungated",
        }
    }

    /// Takes the gate's other overrides too, so that one list of them serves both. The error lists the findings.
    pub fn liftable(name: &str) -> Result<Rule, String> {
        let rules = Rule::ALL.map(|(rule, _)| rule);
        let known = rules.into_iter().find(|rule| rule.name() == name).or(Code::liftable(name).ok().map(Rule::Gate));
        known.ok_or_else(|| format!("`{name}` is not a finding; those are {}", rules.map(Rule::name).join(", ")))
    }
}

impl fmt::Display for Rule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

impl Serialize for Rule {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}

impl Severity {
    pub(super) fn name(self) -> &'static str {
        match self {
            Severity::Error => "error",
            Severity::Warning => "warning",
        }
    }
}

impl Finding {
    pub fn error(rule: Rule, path: &ProjectPath, line: Option<usize>, message: &str) -> Finding {
        let (severity, message) = (Severity::Error, one_line(message));
        Finding { rule, path: path.clone(), line, severity, message, detail: String::new() }
    }
}
