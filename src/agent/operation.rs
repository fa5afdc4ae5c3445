//! The gate's own operations as JSON, and the rules that hold for JSON callers alone.

use serde_json::Value;

use super::fields::{Fields, whole_number};
use super::{batch, options};
use crate::outcome::{Error, Result};
use crate::request::*;

pub(super) const NAMES: [&str; 17] = [
    "read",
    "edit",
    "write",
    "append",
    "insert",
    "rm",
    "mv",
    "apply",
    "verify",
    "status",
    "log",
    "show",
    "diff",
    "undo",
    "restore",
    "checkpoint",
    "tx",
];

#[derive(Clone, Debug)]
pub(super) enum Request {
    Read(ReadRequest),
    Change(ChangeRequest),
    Verify,
    Status,
    Log(LogRequest),
    Show(String),
    Diff(DiffRequest),
    Undo(UndoRequest),
    Restore(RestoreRequest),
    Checkpoint(String),
    Tx(TxAction),
}

pub(super) fn parse(op: &str, fields: &mut Fields) -> Result<Request> {
    Ok(match op {
        "read" => Request::Read(ReadRequest {
            paths: if fields.has("paths") { paths(fields)? } else { vec![fields.text("path")?] },
            lines: lines(fields, "lines")?,
            rev: fields.optional_text("rev")?,
            encoding: options::encoding(fields)?,
            ..ReadRequest::default()
        }),
        "apply" => Request::Change(apply(fields)?),
        "verify" => Request::Verify,
        "status" => Request::Status,
        "log" => Request::Log(LogRequest {
            path: fields.optional_text("path")?,
            limit: fields.optional_number("limit")?.map(|limit| limit.min(MAX_LOG_PAGE)),
            before: fields.optional_text("before")?,
            by: fields.optional_text("by")?,
        }),
        "show" => Request::Show(fields.text("rev")?),
        "diff" => Request::Diff(DiffRequest {
            rev: fields.optional_text("rev")?,
            paths: paths(fields)?,
            by: fields.optional_text("by")?,
        }),
        "undo" => Request::Undo(UndoRequest {
            rev: fields.optional_text("rev")?,
            all: fields.flag("all")?,
            by: fields.optional_text("by")?,
            path: None,
            markers: fields.flag("markers")?,
            options: options::of_revision(fields)?,
        }),
        "restore" => Request::Restore(restore(fields)?),
        "checkpoint" => Request::Checkpoint(fields.text("name")?),
        "tx" => Request::Tx(tx(fields)?),
        _ => change(vec![operation(op, fields)?], fields)?,
    })
}

pub(super) fn change(operations: Vec<Operation>, fields: &mut Fields) -> Result<Request> {
    Ok(Request::Change(ChangeRequest { operations, options: options::of_change(fields)? }))
}

fn operation(op: &str, fields: &mut Fields) -> Result<Operation> {
    Ok(match op {
        "edit" => Operation::Edit {
            path: fields.text("path")?,
            old: fields.text("old_string")?,
            new: fields.text("new_string")?,
            all: fields.flag("replace_all")?,
        },
        "write" => Operation::Write { path: fields.text("path")?, content: fields.text("content")?.into_bytes() },
        "append" => Operation::Append { path: fields.text("path")?, text: fields.text("content")? },
        "insert" => Operation::Insert {
            path: fields.text("path")?,
            after_line: fields.number("after_line")?,
            text: fields.text("content")?,
        },
        "rm" => Operation::Remove { path: fields.text("path")? },
        "mv" => Operation::Move { from: fields.text("path")?, to: fields.text("to")? },
        _ => {
            let next_action = format!("Use one of: {}.", NAMES.join(", "));
            return Err(Error::bad_request(format!("there is no operation \"{op}\""), next_action));
        }
    })
}

fn apply(fields: &mut Fields) -> Result<ChangeRequest> {
    let options = options::of_change(fields)?;
    match (fields.optional_text("patch")?, fields.has("operations")) {
        (Some(_), true) => Err(fields.wrong("operations", "give either this or \"patch\"")),
        (Some(patch), false) => {
            fields.raw("operations");
            batch::parse(patch.as_bytes(), None, options)
        }
        (None, true) => batch::combine(fields.list("operations")?, options),
        (None, false) => Err(fields.missing("patch", "a string, or with \"operations\" as a list")),
    }
}

fn restore(fields: &mut Fields) -> Result<RestoreRequest> {
    const LOOK_UP: &str =
        "Call \"log\", then give one of its \"rev\" ids as \"rev\", and its \"head\" as \"expected_head\".";
    let rev = fields.text("rev")?;
    let head = fields.text("expected_head").map_err(|error| error.instead(LOOK_UP))?;
    // What such a name means changes with every revision that someone else lands.
    let is_relative = rev.contains(['~', '^', '@', ':']) || matches!(rev.rsplit('/').next(), Some("edits" | "HEAD"));
    if is_relative {
        return Err(fields.wrong("rev", format!("`{rev}` is a relative name, not an id")).instead(LOOK_UP));
    }
    if !matches!(Expected::parse(&head), Ok(Expected::Prefix(_))) {
        return Err(fields.wrong("expected_head", format!("`{head}` is not an id")).instead(LOOK_UP));
    }
    let (paths, options) = (paths(fields)?, options::of_revision(fields)?);
    Ok(RestoreRequest { rev, paths, force: false, expect_head: Some(head), options })
}

fn tx(fields: &mut Fields) -> Result<TxAction> {
    Ok(match fields.text("action")?.as_str() {
        "begin" => TxAction::Begin,
        "status" => TxAction::Status,
        "diff" => TxAction::Diff,
        "drop" => match paths(fields)? {
            paths if paths.is_empty() => return Err(fields.missing("path", "a string")),
            paths => TxAction::Drop { paths },
        },
        "commit" => TxAction::Commit(options::of_change(fields)?.into()),
        "abort" => TxAction::Abort,
        other => {
            return Err(fields.wrong("action", format!("`{other}` is not begin, status, diff, drop, commit or abort")));
        }
    })
}

fn paths(fields: &mut Fields) -> Result<Vec<String>> {
    let mut paths = fields.texts("paths")?;
    paths.extend(fields.optional_text("path")?);
    Ok(paths)
}

/// `"A:B"`, or `[A, B]` with -1 or null for the end.
pub(super) fn lines(fields: &mut Fields, name: &'static str) -> Result<Option<Lines>> {
    let convert = |value| match value {
        Value::String(range) => Some(Lines::parse(&range)),
        Value::Array(ends) => match &ends[..] {
            [first, last] if last.is_null() || *last == -1 => Some(Lines::new(whole_number(first)?, None)),
            [first, last] => Some(Lines::new(whole_number(first)?, Some(whole_number(last)?))),
            _ => None,
        },
        _ => None,
    };
    let range = fields.optional(name, "a range such as \"10:20\" or [10, 20]", convert)?;
    range.transpose().map_err(|why| fields.wrong(name, why))
}
