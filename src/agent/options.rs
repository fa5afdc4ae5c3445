//! The JSON fields that every change takes.

use serde_json::Value;

use super::fields::Fields;
use crate::outcome::{Code, Error, Result};
use crate::request::{ChangeOptions, Expectation, Expected};
use crate::text::Encoding;

pub(super) const NAMES: [&str; 9] =
    ["expected_version", "allow", "allow_truncation", "dry_run", "message", "key", "trace_id", "call_id", "encoding"];

pub(super) fn of_change(fields: &mut Fields) -> Result<ChangeOptions> {
    let expect = expectations(fields)?;
    let allow: Result<Vec<_>, _> = fields.texts("allow")?.iter().map(|name| Code::liftable(name)).collect();
    let mut allow = allow.map_err(|why| fields.wrong("allow", why))?;
    allow.sort();
    allow.dedup();
    if fields.flag("allow_truncation")? {
        allow.push(Code::Truncation);
    }
    Ok(ChangeOptions { expect, allow, encoding: encoding(fields)?, ..of_revision(fields)? })
}

/// What `undo` and `restore` take too.
pub(super) fn of_revision(fields: &mut Fields) -> Result<ChangeOptions> {
    Ok(ChangeOptions {
        dry_run: fields.flag("dry_run")?,
        message: fields.optional_text("message")?,
        key: fields.optional_text("key")?,
        trace_id: fields.optional_text("trace_id")?,
        call_id: fields.optional_text("call_id")?,
        ..ChangeOptions::default()
    })
}

pub(super) fn encoding(fields: &mut Fields) -> Result<Option<Encoding>> {
    let label = fields.optional_text("encoding")?;
    label.map(|label| Encoding::for_label(&label)).transpose().map_err(|why| fields.wrong("encoding", why))
}

/// A version, null for a missing file, or an object of those by path.
fn expectations(fields: &mut Fields) -> Result<Vec<Expectation>> {
    let entries = match fields.raw("expected_version") {
        None => Vec::new(),
        Some(Value::Object(by_path)) => by_path.into_iter().map(|(path, version)| (Some(path), version)).collect(),
        Some(version) => vec![(None, version)],
    };
    let parse = |(path, version)| match version {
        Value::Null => Ok(Expectation { path, version: Expected::Missing }),
        Value::String(version) => Expected::parse(&version).map(|version| Expectation { path, version }),
        _ => Err("a version is a string, or null for a missing file".into()),
    };
    entries.into_iter().map(parse).collect::<Result<_, _>>().map_err(|why| fields.wrong("expected_version", why))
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
