//! The JSON form of a result.

use serde_json::{Value, json};

use super::Outcome;

const SCHEMA: u32 = 1;

impl Outcome {
    /// The result as `editgate call` prints it.
    pub fn to_json(&self) -> Value {
        let mut envelope = json!({
            "schema": SCHEMA,
            "is_error": self.is_error(),
            "code": self.code,
            "message": self.message,
            "content": self.content(),
            "write_applied": self.write_applied,
            "files": self.files,
            "verifiers": self.verifiers,
            "warnings": self.warnings,
        });
        if let Some(action) = &self.next_action {
            envelope["next_action"] = action.as_str().into();
        }
        if let Some(rev) = self.rev {
            envelope["rev"] = rev.to_string().into();
        }
        for (name, value) in &self.fields {
            envelope[name] = value.clone();
        }
        envelope
    }
}
