//! The JSON operations. Each is defined once, in [`OPERATIONS`], which gives both its parser and its tool schema.

use serde_json::{Value, json};

use super::batch;
use super::fields::*;
use super::options::{self, ALLOW, DRY_RUN, ENCODING, EXPECTED_VERSION, MESSAGE};
use super::tools::{Effect, Tool, add_field};
use crate::base::{Error, Result};
use crate::content::request::*;

#[derive(Clone, Debug)]
pub(super) enum Request {
    Read(ReadRequest),
    Change(ChangeRequest),
    Verify,
    Status,
    Log(LogRequest),
    Show(String),
    Diff(DiffRequest),
    Blame(String),
    Undo(UndoRequest),
    Restore(RestoreRequest),
    Checkpoint(String),
    Checkpoints,
    Turn(Option<String>),
    Turns(LogRequest),
    Tx(TxAction),
}

/// Makes a [`Tool`] of each entry.
///
/// - `fields` has `name: KIND = "description"`. A field with no description is accepted, but not offered to models.
/// - `options` lists which of the shared [`options`] the tool offers to models as well.
/// - `request` has each field as a variable, so the compiler warns of one that it does not take. Refusals follow the
///   order in which it takes them.
macro_rules! operations {
    ($($name:literal: $effect:ident {
        description: $description:literal,
        $(fields: { $($field:ident: $kind:ident $(= $about:expr)?),+ $(,)? },)?
        $(options: [$($option:expr),+],)?
        request: |$fields:pat_param| $request:expr,
    })+) => {
        &[$(Tool {
            name: $name,
            effect: Effect::$effect,
            description: $description,
            add_fields: |_schema| {
                $($(
                    let description = None $(.or(Some($about)))?;
                    add_field(_schema, Field { name: stringify!($field), kind: $kind, description });
                )+)?
                $($(add_field(_schema, $option);)+)?
            },
            parse: |$fields| {
                $($(let $field = Field { name: stringify!($field), kind: $kind, description: None };)+)?
                Ok($request)
            },
        }),+]
    };
}

pub(super) const OPERATIONS: &[Tool] = operations! {
    "read": Reads {
        description: "Read a file as numbered lines, or list a directory. Read a file before you change it. The \
            numbers and the tab after them are not part of the file.",
        fields: {
            path: TEXT = ABOUT_PATH,
            paths: PATHS,
            lines: LINES = "A range such as \"10:40\", or \"10:\" for the rest.",
            rev: OPTIONAL_TEXT = "Read the file as it was at this revision.",
        },
        options: [ENCODING],
        request: |fields| Request::Read(ReadRequest {
            paths: if fields.has(paths.name) { fields.take(paths)? } else { vec![fields.take(path)?] },
            lines: fields.take(lines)?,
            rev: fields.take(rev)?,
            encoding: options::encoding(fields)?,
            ..ReadRequest::default()
        }),
    }
    "edit": Replaces {
        description: "Replace one exact piece of text in a file that you have read. Prefer this to `write`. A \
            refusal changes nothing and is information: it shows the nearest text, what changed since your read, \
            or a verifier's output, and says what to do next. For changes that only pass together, use `apply` or \
            a transaction (`tx`).",
        fields: {
            path: TEXT = ABOUT_PATH,
            old_string: TEXT = "Exactly as in the file, with enough around it to match only once.",
            new_string: TEXT = "What replaces it; empty to delete it.",
            replace_all: FLAG = "Replace every match.",
        },
        options: [MESSAGE, ALLOW, DRY_RUN, EXPECTED_VERSION, ENCODING],
        request: |fields| {
            let (path, old, new) = (fields.take(path)?, fields.take(old_string)?, fields.take(new_string)?);
            change(vec![Operation::Edit { path, old, new, all: fields.take(replace_all)? }], fields)?
        },
    }
    "write": Replaces {
        description: "Create a file, or replace all of one that you have read in full. To change a part, use \
            `edit`. Never put a comment in place of text that should stay.",
        fields: { path: TEXT = ABOUT_PATH, content: TEXT = "The whole file." },
        options: [MESSAGE, ALLOW, DRY_RUN, EXPECTED_VERSION, ENCODING],
        request: |fields| {
            change(vec![Operation::Write { path: fields.take(path)?, content: fields.take(content)?.into() }], fields)?
        },
    }
    "append": Adds {
        description: "Add text at the end of a file. It needs no read.",
        fields: { path: TEXT = ABOUT_PATH, content: TEXT = "The text, with its line breaks." },
        options: [MESSAGE, ALLOW, DRY_RUN, EXPECTED_VERSION, ENCODING],
        request: |fields| {
            change(vec![Operation::Append { path: fields.take(path)?, text: fields.take(content)? }], fields)?
        },
    }
    "insert": Adds {
        description: "Insert whole lines into a file that you have read.",
        fields: { path: TEXT = ABOUT_PATH, after_line: NUMBER = "0 is the top.", content: TEXT = "The new lines." },
        options: [MESSAGE, ALLOW, DRY_RUN, EXPECTED_VERSION, ENCODING],
        request: |fields| {
            let (path, after_line, text) = (fields.take(path)?, fields.take(after_line)?, fields.take(content)?);
            change(vec![Operation::Insert { path, after_line, text }], fields)?
        },
    }
    "rm": Replaces {
        description: "Remove a file that you have read. `undo` brings it back.",
        fields: { path: TEXT = ABOUT_PATH },
        options: [MESSAGE, ALLOW, DRY_RUN, EXPECTED_VERSION],
        request: |fields| change(vec![Operation::Remove { path: fields.take(path)? }], fields)?,
    }
    "mv": Replaces {
        description: "Move or rename a file that you have read.",
        fields: { path: TEXT = ABOUT_PATH, to: TEXT = "The new path, which must be free." },
        options: [MESSAGE, ALLOW, DRY_RUN, EXPECTED_VERSION],
        request: |fields| change(vec![Operation::Move { from: fields.take(path)?, to: fields.take(to)? }], fields)?,
    }
    "apply": Replaces {
        description: "Make several changes as one transaction: they are verified together, and all land or none. \
            Give either `operations` or `patch`.",
        fields: {
            operations: OBJECTS = "Each has \"op\" (edit, write, append, insert, rm or mv) and that tool's fields. \
                Later ones see earlier ones.",
            patch: OPTIONAL_TEXT = "A unified diff, a `*** Begin Patch` patch, or SEARCH/REPLACE blocks.",
        },
        options: [MESSAGE, ALLOW, DRY_RUN],
        request: |fields| {
            let options = options::of_change(fields)?;
            Request::Change(match (fields.take(patch)?, fields.has(operations.name)) {
                (Some(_), true) => return Err(fields.wrong(operations.name, "give either this or \"patch\"")),
                (Some(patch), false) => {
                    fields.raw(operations.name);
                    batch::parse(patch.as_bytes(), None, options)?
                }
                (None, true) => batch::combine(fields.take(operations)?, options)?,
                (None, false) => return Err(fields.missing("patch", "a string, or with \"operations\" as a list")),
            })
        },
    }
    "tx": Replaces {
        description: "A transaction, for changes that only pass the verifiers together. After `begin` your changes \
            are held: your reads see them, but they are not on disk. `commit` verifies and lands them all. If it \
            is refused, mend the changes and commit again.",
        fields: { action: TX_ACTION = "", path: PATH_OR_PATHS = "For drop: the file whose held changes to forget." },
        options: [Field { description: Some("For commit: one line on why."), ..MESSAGE }, ALLOW],
        request: |fields| Request::Tx(match fields.take(action)?.as_str() {
            "begin" => TxAction::Begin,
            "status" => TxAction::Status,
            "diff" => TxAction::Diff,
            "drop" => match fields.take(path)? {
                paths if paths.is_empty() => return Err(fields.missing("path", "a string")),
                paths => TxAction::Drop { paths },
            },
            "commit" => TxAction::Commit(options::of_change(fields)?.into()),
            "abort" => TxAction::Abort,
            other => {
                let why = format!("`{other}` is not begin, status, diff, drop, commit or abort");
                return Err(fields.wrong("action", why));
            }
        }),
    }
    "verify": Acts {
        description: "Run the project's verifiers on the files as they are, with your held changes.",
        request: |_| Request::Verify,
    }
    "status": Reads {
        description: "Show the history's head, your open transaction, uncommitted files and reads that went stale.",
        request: |_| Request::Status,
    }
    "log": Reads {
        description: "List revisions, newest first, and the history's `head`.",
        fields: {
            path: OPTIONAL_TEXT = "Only those that changed this file.",
            limit: OPTIONAL_NUMBER = "20 by default, at most 100.",
            before: OPTIONAL_TEXT = "The `next` of the page before.",
            by: OPTIONAL_TEXT,
            turns: FLAG = "List turns instead: what was changed for each prompt.",
        },
        request: |fields| {
            let request = LogRequest {
                path: fields.take(path)?,
                limit: fields.take(limit)?.map(|limit| limit.min(MAX_LOG_PAGE)),
                before: fields.take(before)?,
                by: fields.take(by)?,
                ..LogRequest::default()
            };
            if fields.take(turns)? { Request::Turns(request) } else { Request::Log(request) }
        },
    }
    "show": Reads {
        description: "Show one revision's diff and its verifiers' output.",
        fields: { rev: TEXT = "A revision's id." },
        request: |fields| Request::Show(fields.take(rev)?),
    }
    "diff": Reads {
        description: "Show the changes made since a revision; by default, those not yet committed to git.",
        fields: {
            rev: OPTIONAL_TEXT = "A revision or a checkpoint.",
            paths: PATHS = "Only these files.",
            by: OPTIONAL_TEXT,
            turn: TURN = "Show this turn instead: its id, or \"last\".",
            all: FLAG = "With a checkpoint: the whole tree, whoever changed it.",
        },
        request: |fields| Request::Diff(DiffRequest {
            rev: fields.take(rev)?,
            paths: fields.take(paths)?,
            by: fields.take(by)?,
            turn: fields.take(turn)?,
            all: fields.take(all)?,
            stat: false,
        }),
    }
    "blame": Reads {
        description: "Show which session wrote each line of a file, and for which prompt.",
        fields: { path: TEXT = ABOUT_PATH },
        request: |fields| Request::Blame(fields.take(path)?),
    }
    "undo": Replaces {
        description: "Reverse your last change, keeping what others did since. Call it again for the one before.",
        fields: {
            rev: OPTIONAL_TEXT = "Reverse this revision instead.",
            all: FLAG = "Reverse all of your changes.",
            turn: TURN = "Reverse this turn instead: its id, or \"last\".",
            hunks: TEXTS = "Take out these hunks instead; `diff` gives their ids.",
            paths: PATHS = "Only in these files.",
            pending: FLAG = "Only what is not committed.",
            by: OPTIONAL_TEXT,
            markers: FLAG,
        },
        options: [DRY_RUN],
        request: |fields| Request::Undo(UndoRequest {
            rev: fields.take(rev)?,
            all: fields.take(all)?,
            by: fields.take(by)?,
            turn: fields.take(turn)?,
            hunks: fields.take(hunks)?,
            paths: fields.take(paths)?,
            pending: fields.take(pending)?,
            markers: fields.take(markers)?,
            options: options::of_revision(fields)?,
            ..UndoRequest::default()
        }),
    }
    "restore": Replaces {
        description: "Put files back as they were at a revision. Call `log` first. To take back only your own \
            work, prefer `undo`.",
        fields: {
            rev: TEXT = "A revision's id or a checkpoint, not a relative name.",
            expected_head: TEXT = "The `head` that `log` gave.",
            paths: PATHS = "Only these files; by default, all that changed since.",
            all: FLAG = "With a checkpoint: the whole tree, other people's changes too.",
        },
        options: [DRY_RUN],
        request: |fields| {
            let rev = fields.take(rev)?;
            let head = fields.take(expected_head).and_then(|head| require_ids(&rev, head, fields));
            let expect_head = Some(head.map_err(|error| error.amend_usage(|usage| usage.next_action = LOOK_UP_IDS.into()))?);
            let (paths, all, options) = (fields.take(paths)?, fields.take(all)?, options::of_revision(fields)?);
            Request::Restore(RestoreRequest { rev, paths, all, force: false, expect_head, options })
        },
    }
    "checkpoint": Acts {
        description: "Name the present state, to `restore` or `diff` against later.",
        fields: {
            name: OPTIONAL_TEXT = "A name that is not in use.",
            list: FLAG = "List the checkpoints instead.",
        },
        request: |fields| match (fields.take(name)?, fields.take(list)?) {
            (Some(name), false) => Request::Checkpoint(name),
            (None, true) => Request::Checkpoints,
            (None, false) => return Err(fields.missing("name", "a string")),
            (Some(_), true) => return Err(fields.wrong("list", "give either this or \"name\"")),
        },
    }
    "turn": Acts {
        description: "Begin a turn: your changes from now on can be shown and undone together.",
        fields: { label: OPTIONAL_TEXT = "One line on what they are for." },
        request: |fields| Request::Turn(fields.take(label)?),
    }
};

const ABOUT_PATH: &str = "Absolute, or relative to the working directory.";
const LOOK_UP_IDS: &str =
    "Call \"log\", then give one of its \"rev\" ids as \"rev\", and its \"head\" as \"expected_head\".";

const LINES: Kind<Option<Lines>> = Kind { schema: TEXT.schema, read: lines };
// Both take `paths` and `path` together. They differ in which of the two the schema offers.
const PATHS: Kind<Vec<String>> = Kind { schema: TEXTS.schema, read: paths };
const PATH_OR_PATHS: Kind<Vec<String>> = Kind { schema: TEXT.schema, read: paths };
const OBJECTS: Kind<Vec<Value>> = Kind {
    schema: || json!({"type": "array", "items": {"type": "object", "additionalProperties": true}}),
    read: |fields, name| if fields.has(name) { fields.list(name) } else { Ok(Vec::new()) },
};
const TURN: Kind<Option<WhichTurn>> = Kind {
    schema: TEXT.schema,
    read: |fields, name| {
        let which = |value| match value {
            Value::Bool(is_wanted) => Some(is_wanted.then_some(WhichTurn::Last)),
            other => into_text(other).map(|name| Some(name.into())),
        };
        Ok(fields.optional(name, "a turn's id, or \"last\"", which)?.flatten())
    },
};
const TX_ACTION: Kind<String> = Kind {
    schema: || json!({"type": "string", "enum": ["begin", "status", "diff", "drop", "commit", "abort"]}),
    read: Fields::text,
};

pub(super) fn find(name: &str) -> Option<&'static Tool> {
    OPERATIONS.iter().find(|operation| operation.name == name)
}

/// The operations as a refusal lists them, which is with `tx` last.
pub(super) fn names() -> String {
    let mut names: Vec<_> = OPERATIONS.iter().map(|operation| operation.name).collect();
    names.sort_by_key(|name| *name == "tx");
    names.join(", ")
}

pub(super) fn parse(op: &str, fields: &mut Fields) -> Result<Request> {
    let unknown = || Error::bad_request(format!("there is no operation \"{op}\""), format!("Use one of: {}.", names()));
    (find(op).ok_or_else(unknown)?.parse)(fields)
}

pub(super) fn change(operations: Vec<Operation>, fields: &mut Fields) -> Result<Request> {
    Ok(Request::Change(ChangeRequest { operations, options: options::of_change(fields)? }))
}

/// Refuses names such as `edits~2`, whose meaning changes with every revision that someone else lands. Returns `head`.
fn require_ids(rev: &str, head: String, fields: &Fields) -> Result<String> {
    if rev.contains(['~', '^', '@', ':']) || matches!(rev.rsplit('/').next(), Some("edits" | "HEAD")) {
        return Err(fields.wrong("rev", format!("`{rev}` is a relative name, not an id")));
    }
    match Expected::parse(&head) {
        Ok(Expected::Prefix(_)) => Ok(head),
        _ => Err(fields.wrong("expected_head", format!("`{head}` is not an id"))),
    }
}

fn paths(fields: &mut Fields, _name: &str) -> Result<Vec<String>> {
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
