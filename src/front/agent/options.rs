//! The JSON fields that every change takes. Those that tools offer to models are constants; keys and ids are for
//! wrappers, and would only cost a model tokens.

use serde_json::Value;

use super::fields::{FLAG, Field, Fields, Kind, OPTIONAL_TEXT, TEXT, TEXTS};
use crate::base::{Error, Guard, Result};
use crate::content::request::{ChangeOptions, Expectation, Expected};
use crate::content::text::Encoding;

pub(super) const MESSAGE: Field<Option<String>> =
    Field { name: "message", kind: OPTIONAL_TEXT, description: Some("One line on why, for the history.") };
pub(super) const DRY_RUN: Field<bool> =
    Field { name: "dry_run", kind: FLAG, description: Some("Run the checks, but change nothing.") };
pub(super) const ALLOW: Field<Vec<String>> = Field {
    name: "allow",
    kind: TEXTS,
    description: Some("Guards to override, only when a refusal names one and the change is meant."),
};
pub(super) const ENCODING: Field<Option<String>> = Field {
    name: "encoding",
    kind: OPTIONAL_TEXT,
    description: Some("The file's encoding, only when a refusal asks for it."),
};
pub(super) const EXPECTED_VERSION: Field<Vec<Expectation>> = Field {
    name: "expected_version",
    kind: Kind { schema: TEXT.schema, read: expectations },
    description: Some("The file's version from an earlier result, in place of a read."),
};

pub(super) fn of_change(fields: &mut Fields) -> Result<ChangeOptions> {
    let expect = fields.take(EXPECTED_VERSION)?;
    let allow: Result<Vec<_>, _> = fields.take(ALLOW)?.iter().map(|name| Guard::liftable_at_the_gate(name)).collect();
    let mut allow = allow.map_err(|why| fields.wrong(ALLOW.name, why))?;
    allow.sort();
    allow.dedup();
    if fields.flag("allow_truncation")? {
        allow.push(Guard::Truncation);
    }
    Ok(ChangeOptions { expect, allow, encoding: encoding(fields)?, ..of_revision(fields)? })
}

/// What `undo` and `restore` take too.
pub(super) fn of_revision(fields: &mut Fields) -> Result<ChangeOptions> {
    Ok(ChangeOptions {
        dry_run: fields.take(DRY_RUN)?,
        message: fields.take(MESSAGE)?,
        key: fields.optional_text("key")?,
        trace_id: fields.optional_text("trace_id")?,
        call_id: fields.optional_text("call_id")?,
        ..ChangeOptions::default()
    })
}

pub(super) fn encoding(fields: &mut Fields) -> Result<Option<Encoding>> {
    let label = fields.take(ENCODING)?;
    label.map(|label| Encoding::for_label(&label)).transpose().map_err(|why| fields.wrong(ENCODING.name, why))
}

/// A version, null for a missing file, or an object of those by path.
fn expectations(fields: &mut Fields, name: &'static str) -> Result<Vec<Expectation>> {
    let entries = match fields.raw(name) {
        None => Vec::new(),
        Some(Value::Object(by_path)) => by_path.into_iter().map(|(path, version)| (Some(path), version)).collect(),
        Some(version) => vec![(None, version)],
    };
    let parse = |(path, version)| match version {
        Value::Null => Ok(Expectation { path, version: Expected::Missing }),
        Value::String(version) => Expected::parse(&version).map(|version| Expectation { path, version }),
        _ => Err("a version is a string, or null for a missing file".into()),
    };
    entries.into_iter().map(parse).collect::<Result<_, _>>().map_err(|why| fields.wrong(name, why))
}

/// Adds the options of one of a transaction's parts to those of the whole.
pub(super) fn merge(whole: &mut ChangeOptions, part: ChangeOptions) -> Result<()> {
    whole.expect.extend(part.expect);
    whole.allow.extend(part.allow);
    whole.allow_for.extend(part.allow_for);
    whole.allow.sort();
    whole.allow.dedup();
    whole.dry_run |= part.dry_run;
    whole.message = whole.message.take().or(part.message);
    agree("key", &mut whole.key, part.key)?;
    agree("trace_id", &mut whole.trace_id, part.trace_id)?;
    agree("call_id", &mut whole.call_id, part.call_id)?;
    agree("encoding", &mut whole.encoding, part.encoding)
}

fn agree<T: PartialEq>(name: &str, whole: &mut Option<T>, part: Option<T>) -> Result<()> {
    match (&whole, part) {
        (Some(whole), Some(part)) if *whole != part => Err(Error::bad_request(
            format!("the operations land as one change, which has one \"{name}\""),
            format!("Give \"{name}\" once, or send the operations one by one."),
        )),
        (_, part) => {
            *whole = whole.take().or(part);
            Ok(())
        }
    }
}
