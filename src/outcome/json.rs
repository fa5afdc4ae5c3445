//! The JSON envelope.

use std::fmt::Write;

use serde_json::{Value, json};

use super::terminal::drives_terminal;
use super::{Outcome, Terms};

const SCHEMA: u32 = 1;

impl Outcome {
    /// The result as `editgate call` prints it.
    pub fn to_json(&self) -> Value {
        self.envelope(Terms::Json)
    }

    pub(crate) fn envelope(&self, terms: Terms) -> Value {
        let mut envelope = json!({
            "schema": SCHEMA,
            "is_error": self.is_error(),
            "code": self.code,
            "message": self.message,
            "content": self.content(terms),
            "write_applied": self.write_applied,
            "files": self.files,
            "verifiers": self.verifiers,
            "warnings": self.warnings,
        });
        if let Some(action) = &self.next_action {
            envelope["next_action"] = action.in_terms(terms).into();
        }
        if let Some(rev) = &self.rev {
            envelope["rev"] = rev.as_str().into();
        }
        for (name, value) in &self.fields {
            envelope[name] = value.clone();
        }
        envelope
    }
}

/// One line of JSON, newline included. Beyond what JSON demands, it escapes the characters that a terminal obeys
/// or that a line splitter takes for a line end.
pub(crate) fn json_line(value: &Value) -> String {
    let compact = value.to_string();
    let mut line = String::with_capacity(compact.len() + 1);
    for character in compact.chars() {
        if drives_terminal(character) || matches!(character, '\u{2028}' | '\u{2029}') {
            let _ = write!(line, "\\u{:04x}", u32::from(character));
        } else {
            line.push(character);
        }
    }
    line.push('\n');
    line
}
