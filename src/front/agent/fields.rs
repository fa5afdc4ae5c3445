//! Taking typed fields out of a JSON object. What is left at the end is unknown, and is named.

use serde_json::{Map, Value, json};

use crate::base::{Error, Result};

/// A field's type: how a tool's schema states it, and how the parser reads it. The field is required if `read`
/// fails without it.
pub(super) struct Kind<T> {
    pub schema: fn() -> Value,
    pub read: fn(&mut Fields, &'static str) -> Result<T>,
}

pub(super) const TEXT: Kind<String> = Kind { schema: || json!({"type": "string"}), read: Fields::text };
pub(super) const OPTIONAL_TEXT: Kind<Option<String>> = Kind { schema: TEXT.schema, read: Fields::optional_text };
pub(super) const NUMBER: Kind<usize> = Kind { schema: || json!({"type": "integer"}), read: Fields::number };
pub(super) const OPTIONAL_NUMBER: Kind<Option<usize>> = Kind { schema: NUMBER.schema, read: Fields::optional_number };
pub(super) const FLAG: Kind<bool> = Kind { schema: || json!({"type": "boolean"}), read: Fields::flag };
pub(super) const TEXTS: Kind<Vec<String>> =
    Kind { schema: || json!({"type": "array", "items": {"type": "string"}}), read: Fields::texts };

pub(super) struct Field<T> {
    pub name: &'static str,
    pub kind: Kind<T>,
    /// Without one, the field is accepted but left out of the tool's schema.
    pub description: Option<&'static str>,
}

#[derive(Default)]
pub(super) struct Fields {
    /// The operation or the tool, as the caller named it.
    owner: String,
    left: Map<String, Value>,
    known: Vec<&'static str>,
}

impl Fields {
    pub fn of(owner: &str, value: Value) -> Result<Fields> {
        match value {
            Value::Object(left) => Ok(Fields { owner: owner.to_owned(), left, known: Vec::new() }),
            other => Err(Error::bad_request(
                format!("{owner} must be a JSON object, not {}", kind(&other)),
                r#"Send an object such as {"op": "read", "path": "README.md"}."#,
            )),
        }
    }

    /// The names that `parse` looks for in an empty object.
    pub fn names_read_by<T>(parse: fn(&mut Fields) -> T) -> Vec<&'static str> {
        let mut empty = Fields::default();
        parse(&mut empty);
        empty.known
    }

    pub fn rename(&mut self, owner: &str) {
        owner.clone_into(&mut self.owner);
    }

    pub fn has(&self, name: &str) -> bool {
        self.left.get(name).is_some_and(|value| !value.is_null())
    }

    pub fn take<T>(&mut self, field: Field<T>) -> Result<T> {
        (field.kind.read)(self, field.name)
    }

    /// The field as it came, null included.
    pub fn raw(&mut self, name: &'static str) -> Option<Value> {
        self.known.push(name);
        self.left.shift_remove(name)
    }

    /// Null counts as absent, since hosts with strict schemas send it for every field that they do not mean.
    /// `expected` completes "must be ...".
    pub fn optional<T>(
        &mut self,
        name: &'static str,
        expected: &str,
        convert: impl FnOnce(Value) -> Option<T>,
    ) -> Result<Option<T>> {
        let Some(value) = self.raw(name).filter(|value| !value.is_null()) else { return Ok(None) };
        let found = kind(&value);
        convert(value).map(Some).ok_or_else(|| {
            Error::bad_request(
                format!("{}: \"{name}\" must be {expected}, but is {found}", self.owner),
                format!("Repeat it with \"{name}\" as {expected}."),
            )
        })
    }

    pub fn optional_text(&mut self, name: &'static str) -> Result<Option<String>> {
        self.optional(name, "a string", into_text)
    }

    pub fn text(&mut self, name: &'static str) -> Result<String> {
        self.optional_text(name)?.ok_or_else(|| self.missing(name, "a string"))
    }

    /// A string, or a list of them.
    pub fn texts(&mut self, name: &'static str) -> Result<Vec<String>> {
        let convert = |value| match value {
            Value::Array(items) => items.into_iter().map(into_text).collect(),
            single => into_text(single).map(|text| vec![text]),
        };
        Ok(self.optional(name, "a list of strings", convert)?.unwrap_or_default())
    }

    pub fn flag(&mut self, name: &'static str) -> Result<bool> {
        let convert = |value: Value| value.as_bool().or_else(|| value.as_str()?.parse().ok());
        Ok(self.optional(name, "true or false", convert)?.unwrap_or(false))
    }

    pub fn optional_number(&mut self, name: &'static str) -> Result<Option<usize>> {
        self.optional(name, "a whole number from 0 up", |value| whole_number(&value))
    }

    pub fn number(&mut self, name: &'static str) -> Result<usize> {
        self.optional_number(name)?.ok_or_else(|| self.missing(name, "a number"))
    }

    pub fn list(&mut self, name: &'static str) -> Result<Vec<Value>> {
        let convert = |value| match value {
            Value::Array(items) if !items.is_empty() => Some(items),
            _ => None,
        };
        self.optional(name, "a list of one or more objects", convert)?.ok_or_else(|| self.missing(name, "a list"))
    }

    pub fn ignore(&mut self, names: &[&str]) {
        self.left.retain(|name, _| !names.contains(&name.as_str()));
    }

    pub fn missing(&self, name: &str, expected: &str) -> Error {
        let others: Vec<_> = self.left.keys().take(8).map(|name| format!("\"{name}\"")).collect();
        let others = if others.is_empty() { String::new() } else { format!(" (it has {})", others.join(", ")) };
        let deletion = if name.starts_with("new") { "; an empty one deletes the old text" } else { "" };
        Error::bad_request(
            format!("{}: \"{name}\" is missing or null{others}", self.owner),
            format!("Repeat it with \"{name}\" as {expected}{deletion}."),
        )
    }

    pub fn wrong(&self, name: &str, why: impl std::fmt::Display) -> Error {
        Error::bad_request(format!("{}: \"{name}\": {why}", self.owner), format!("Correct \"{name}\" and repeat it."))
    }

    pub fn finish(mut self) -> Result<()> {
        let Some(unknown) = self.left.keys().next() else { return Ok(()) };
        self.known.dedup();
        Err(Error::bad_request(
            format!("{}: unknown field \"{unknown}\"", self.owner),
            format!("Repeat it without that field. It takes: {}.", self.known.join(", ")),
        ))
    }
}

pub(super) fn into_text(value: Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text),
        _ => None,
    }
}

/// Also `"7"` and `7.0`, as models and JavaScript hosts write it.
pub(super) fn whole_number(value: &Value) -> Option<usize> {
    match value {
        Value::String(digits) => digits.parse().ok(),
        _ => value.as_f64().filter(|number| *number >= 0.0 && number.fract() == 0.0).map(|number| number as usize),
    }
}

fn kind(value: &Value) -> String {
    match value {
        Value::String(text) if text.len() > 40 => "a string".into(),
        Value::Array(items) if items.len() > 2 || items.iter().any(|item| !item.is_number()) => "another list".into(),
        Value::Object(_) => "an object".into(),
        short => short.to_string(),
    }
}
