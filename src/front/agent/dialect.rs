//! The hosts' own file tools, as the gate's requests. Refusals name the fields that the host uses.

use serde_json::Value;

use super::fields::{Fields, into_text};
use super::operation::{self, Request, change};
use super::{batch, options};
use crate::base::{ChangeError, Error, Result};
use crate::content::patch::Patch;
use crate::content::request::{ChangeRequest, Lines, MAX_REQUEST_BYTES, Operation, ReadRequest, UndoRequest};

pub(super) const TEXT_EDITOR: &str = "str_replace_based_edit_tool";
/// Gemini CLI adds this field to every tool, for its own use.
pub(super) const WAIT_FOR_PREVIOUS: &str = "wait_for_previous";

/// Fields that say why a tool is called or how its answer is shown, and change nothing.
const DESCRIPTIVE: [&str; 10] = [
    WAIT_FOR_PREVIOUS,
    "instruction",
    "description",
    "explanation",
    "justification",
    "max_characters",
    "allow_large",
    "pages",
    "modified_by_user",
    "ai_proposed_content",
];

/// `tool` is a host's, or one of the gate's own operations.
pub(super) fn parse(tool: &str, fields: &mut Fields) -> Result<Request> {
    fields.ignore(&DESCRIPTIVE);
    let operations = match tool {
        TEXT_EDITOR | "str_replace_editor" => return text_editor(fields),
        "Read" | "read_file" | "read_text_file" => return read(fields),
        "apply_patch" => {
            let patch = patch_text(fields)?;
            return batch::parse(patch.as_bytes(), None, options::of_change(fields)?).map(Request::Change);
        }
        "Write" | "write_file" => {
            vec![Operation::Write { path: path(fields)?, content: fields.text("content")?.into_bytes() }]
        }
        "Edit" => vec![edit_or_create(path(fields)?, fields, false)?],
        "replace" => {
            let all = fields.flag("allow_multiple")?;
            vec![edit_or_create(path(fields)?, fields, all)?]
        }
        "MultiEdit" => edits(fields, edit_or_create)?,
        "edit_file" => {
            let operations = edits(fields, |path, edit, all| {
                let (old, new) = (edit.text("oldText")?, edit.text("newText")?);
                Ok(Operation::Edit { path, old, new, all: edit.flag("replace_all")? || all })
            })?;
            let mut options = options::of_change(fields)?;
            options.dry_run |= fields.flag("dryRun")?;
            return Ok(Request::Change(ChangeRequest { operations, options }));
        }
        "move_file" => vec![Operation::Move { from: fields.text("source")?, to: fields.text("destination")? }],
        _ => {
            let unknown = || {
                let next_action = format!("Use a host's file tool, or one of: {}.", operation::names());
                Error::bad_request(format!("there is no tool \"{tool}\""), next_action)
            };
            return (operation::find(tool).ok_or_else(unknown)?.parse)(fields);
        }
    };
    change(operations, fields)
}

fn text_editor(fields: &mut Fields) -> Result<Request> {
    let (command, path) = (fields.text("command")?, fields.text("path")?);
    let operation = match command.as_str() {
        "view" => {
            let lines = operation::lines(fields, "view_range")?;
            return reading(ReadRequest { paths: vec![path], lines, ..ReadRequest::default() }, fields);
        }
        "undo_edit" => {
            let options = options::of_revision(fields)?;
            return Ok(Request::Undo(UndoRequest { touching: Some(path), options, ..UndoRequest::default() }));
        }
        "create" => Operation::Write { path, content: fields.text("file_text")?.into_bytes() },
        "str_replace" => {
            let (old, new) = (fields.text("old_str")?, fields.text("new_str")?);
            Operation::Edit { path, old, new, all: fields.flag("replace_all")? }
        }
        "insert" => {
            let name = if fields.has("new_str") && !fields.has("insert_text") { "new_str" } else { "insert_text" };
            Operation::Insert { path, after_line: fields.number("insert_line")?, text: fields.text(name)? }
        }
        other => {
            return Err(
                fields.wrong("command", format!("`{other}` is not view, create, str_replace, insert or undo_edit"))
            );
        }
    };
    change(vec![operation], fields)
}

/// Claude Code counts with `offset` and `limit`, Gemini CLI with `start_line` and `end_line`, and the MCP
/// filesystem server with `head` or `tail`.
fn read(fields: &mut Fields) -> Result<Request> {
    let path = path(fields)?;
    if let Some(tail) = fields.optional_number("tail")?.filter(|tail| *tail > 0) {
        return reading(ReadRequest { paths: vec![path], tail: Some(tail), ..ReadRequest::default() }, fields);
    }
    let first = fields.optional_number("offset")?.or(fields.optional_number("start_line")?).map(|first| first.max(1));
    let count = fields.optional_number("limit")?.or(fields.optional_number("head")?).filter(|count| *count > 0);
    let last = fields.optional_number("end_line")?.or(count.map(|count| first.unwrap_or(1).saturating_add(count - 1)));
    let lines = first.or(last).map(|_| Lines::new(first.unwrap_or(1), last)).transpose();
    let lines = lines.map_err(|why| fields.wrong("end_line", why))?;
    reading(ReadRequest { paths: vec![path], lines, ..ReadRequest::default() }, fields)
}

/// Adds the gate's own fields, which next actions name.
fn reading(request: ReadRequest, fields: &mut Fields) -> Result<Request> {
    let lines = operation::lines(fields, "lines")?;
    let (lines, tail) = if lines.is_some() { (lines, None) } else { (request.lines, request.tail) };
    Ok(Request::Read(ReadRequest { lines, tail, encoding: options::encoding(fields)?, ..request }))
}

/// Two hosts have a `write_file` and a `read_file`, and differ in this field's name.
fn path(fields: &mut Fields) -> Result<String> {
    fields.text(if fields.has("path") { "path" } else { "file_path" })
}

/// In Claude Code and Gemini CLI, empty old text asks for a new file, or fills an empty one.
fn edit_or_create(path: String, fields: &mut Fields, all: bool) -> Result<Operation> {
    let (old, new, all) = (fields.text("old_string")?, fields.text("new_string")?, fields.flag("replace_all")? || all);
    Ok(if old.is_empty() {
        Operation::Patch(Patch::creating(path, &new))
    } else {
        Operation::Edit { path, old, new, all }
    })
}

fn edits(fields: &mut Fields, parse: fn(String, &mut Fields, bool) -> Result<Operation>) -> Result<Vec<Operation>> {
    let path = path(fields)?;
    let (edits, all) = (fields.list("edits")?, fields.flag("replace_all")?);
    // Each edit gets a copy of the path, which counts toward the request's size.
    if (path.len() as u64).saturating_mul(edits.len() as u64) > MAX_REQUEST_BYTES {
        return Err(ChangeError::TooLarge.into());
    }
    let parse_one = |(index, edit)| {
        let mut edit = Fields::of(&format!("edits[{index}]"), edit)?;
        let operation = parse(path.clone(), &mut edit, all)?;
        edit.finish().map(|()| operation)
    };
    edits.into_iter().enumerate().map(parse_one).collect()
}

/// Codex has it in `input` as a function, and in `command` in a hook or as the words of a shell call.
fn patch_text(fields: &mut Fields) -> Result<String> {
    let name = ["patch", "command"].into_iter().find(|name| fields.has(name)).unwrap_or("input");
    let convert = |value| match value {
        Value::Array(mut words) if words.len() == 2 && words[0] == "apply_patch" => into_text(words.pop()?),
        other => into_text(other),
    };
    fields.optional(name, "the patch as a string", convert)?.ok_or_else(|| fields.missing(name, "a string"))
}
