//! The operations as tool definitions, worded for the model that calls them.

use serde_json::{Value, json};

pub(super) const INSTRUCTIONS: &str = "Change this project's files with these tools: each change is checked, verified \
    and recorded, and can be undone. Read a file before you change it. Prefer `edit`, with a short exact match, to \
    `write`. A refusal changes nothing and is information: it gives the cause and the next step, so correct the call \
    rather than repeat it or go around it. Changes that only pass the verifiers together go into one `apply`, or \
    between `tx` begin and commit.";

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub(crate) enum ToolFormat {
    Anthropic,
    Openai,
    Mcp,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Effect {
    Reads,
    /// It changes no working file, but runs the project's commands or writes to the history.
    Acts,
    Adds,
    Replaces,
}

pub(super) struct Tool {
    pub name: &'static str,
    pub effect: Effect,
    description: &'static str,
    required: &'static [&'static str],
    properties: Value,
}

/// Every tool's definition, as an array.
pub(crate) fn definitions(format: ToolFormat) -> Value {
    all().iter().map(|tool| tool.definition(format)).collect()
}

impl Tool {
    pub fn definition(&self, format: ToolFormat) -> Value {
        let Tool { name, effect, description, required, properties } = self;
        let schema =
            json!({"type": "object", "properties": properties, "required": required, "additionalProperties": false});
        match format {
            ToolFormat::Anthropic => json!({"name": name, "description": description, "input_schema": schema}),
            ToolFormat::Openai => {
                json!({"type": "function", "function": {"name": name, "description": description, "parameters": schema}})
            }
            ToolFormat::Mcp => json!({
                "name": name,
                "description": description,
                "inputSchema": schema,
                "annotations": {
                    "readOnlyHint": *effect == Effect::Reads,
                    "destructiveHint": *effect == Effect::Replaces,
                    "idempotentHint": *effect == Effect::Reads,
                    "openWorldHint": false,
                },
            }),
        }
    }
}

fn field(kind: &str, description: &str) -> Value {
    json!({"type": kind, "description": description})
}

fn text(description: &str) -> Value {
    field("string", description)
}

fn texts(description: &str) -> Value {
    json!({"type": "array", "items": {"type": "string"}, "description": description})
}

fn path() -> Value {
    text("Absolute, or relative to the working directory.")
}

fn dry_run() -> Value {
    field("boolean", "Run the checks, but change nothing.")
}

fn allow() -> Value {
    texts("Guards to lift, only when a refusal names one and the change is meant.")
}

/// `properties` and those that every change has. Keys and ids are for wrappers, and would only cost a model tokens.
fn changing(mut properties: Value) -> Value {
    properties["message"] = text("One line on why, for the history.");
    properties["allow"] = allow();
    properties["dry_run"] = dry_run();
    if properties.get("path").is_some() {
        properties["expected_version"] = text("The file's version from an earlier result, in place of a read.");
    }
    properties
}

pub(super) fn all() -> Vec<Tool> {
    file_tools().into_iter().chain(transaction_tools()).chain(history_tools()).collect()
}

fn file_tools() -> [Tool; 7] {
    [
        Tool {
            name: "read",
            effect: Effect::Reads,
            description: "Read a file as numbered lines, or list a directory. Read a file before you change it. The \
                numbers and the tab after them are not part of the file.",
            required: &["path"],
            properties: json!({
                "path": path(),
                "lines": text("A range such as \"10:40\", or \"10:\" for the rest."),
                "rev": text("Read the file as it was at this revision."),
            }),
        },
        Tool {
            name: "edit",
            effect: Effect::Replaces,
            description: "Replace one exact piece of text in a file that you have read. Prefer this to `write`. A \
                refusal changes nothing and is information: it shows the nearest text, what changed since your read, \
                or a verifier's output, and says what to do next. For changes that only pass together, use `apply` or \
                a transaction (`tx`).",
            required: &["path", "old_string", "new_string"],
            properties: changing(json!({
                "path": path(),
                "old_string": text("Exactly as in the file, with enough around it to match only once."),
                "new_string": text("What replaces it; empty to delete it."),
                "replace_all": field("boolean", "Replace every match."),
            })),
        },
        Tool {
            name: "write",
            effect: Effect::Replaces,
            description: "Create a file, or replace all of one that you have read in full. To change a part, use \
                `edit`. Never put a comment in place of text that should stay.",
            required: &["path", "content"],
            properties: changing(json!({"path": path(), "content": text("The whole file.")})),
        },
        Tool {
            name: "append",
            effect: Effect::Adds,
            description: "Add text at the end of a file. It needs no read.",
            required: &["path", "content"],
            properties: changing(json!({"path": path(), "content": text("The text, with its line breaks.")})),
        },
        Tool {
            name: "insert",
            effect: Effect::Adds,
            description: "Insert whole lines into a file that you have read.",
            required: &["path", "after_line", "content"],
            properties: changing(json!({
                "path": path(),
                "after_line": field("integer", "0 is the top."),
                "content": text("The new lines."),
            })),
        },
        Tool {
            name: "rm",
            effect: Effect::Replaces,
            description: "Remove a file that you have read. `undo` brings it back.",
            required: &["path"],
            properties: changing(json!({"path": path()})),
        },
        Tool {
            name: "mv",
            effect: Effect::Replaces,
            description: "Move or rename a file that you have read.",
            required: &["path", "to"],
            properties: changing(json!({"path": path(), "to": text("The new path, which must be free.")})),
        },
    ]
}

fn transaction_tools() -> [Tool; 4] {
    [
        Tool {
            name: "apply",
            effect: Effect::Replaces,
            description: "Make several changes as one transaction: they are verified together, and all land or none. \
                Give either `operations` or `patch`.",
            required: &[],
            properties: changing(json!({
                "operations": {
                    "type": "array",
                    "items": {"type": "object", "additionalProperties": true},
                    "description": "Each has \"op\" (edit, write, append, insert, rm or mv) and that tool's fields. \
                        Later ones see earlier ones.",
                },
                "patch": text("A unified diff, a `*** Begin Patch` patch, or SEARCH/REPLACE blocks."),
            })),
        },
        Tool {
            name: "tx",
            effect: Effect::Replaces,
            description: "A transaction, for changes that only pass the verifiers together. After `begin` your changes \
                are held: your reads see them, but they are not on disk. `commit` verifies and lands them all. If it \
                is refused, mend the changes and commit again.",
            required: &["action"],
            properties: json!({
                "action": {"type": "string", "enum": ["begin", "status", "diff", "drop", "commit", "abort"]},
                "path": text("For drop: the file whose held changes to forget."),
                "message": text("For commit: one line on why."),
                "allow": allow(),
            }),
        },
        Tool {
            name: "verify",
            effect: Effect::Acts,
            description: "Run the project's verifiers on the files as they are, with your held changes.",
            required: &[],
            properties: json!({}),
        },
        Tool {
            name: "status",
            effect: Effect::Reads,
            description: "Show the history's head, your open transaction, uncommitted files and reads that went stale.",
            required: &[],
            properties: json!({}),
        },
    ]
}

fn history_tools() -> [Tool; 6] {
    [
        Tool {
            name: "log",
            effect: Effect::Reads,
            description: "List revisions, newest first, and the history's `head`.",
            required: &[],
            properties: json!({
                "path": text("Only those that changed this file."),
                "limit": field("integer", "20 by default, at most 100."),
                "before": text("The `next` of the page before."),
            }),
        },
        Tool {
            name: "show",
            effect: Effect::Reads,
            description: "Show one revision's diff and its verifiers' output.",
            required: &["rev"],
            properties: json!({"rev": text("A revision's id.")}),
        },
        Tool {
            name: "diff",
            effect: Effect::Reads,
            description: "Show the changes made since a revision; by default, those not yet committed to git.",
            required: &[],
            properties: json!({"rev": text("A revision or a checkpoint."), "paths": texts("Only these files.")}),
        },
        Tool {
            name: "undo",
            effect: Effect::Replaces,
            description: "Reverse your last change, keeping what others did since. Call it again for the one before.",
            required: &[],
            properties: json!({
                "rev": text("Reverse this revision instead."),
                "all": field("boolean", "Reverse all of your changes."),
                "dry_run": dry_run(),
            }),
        },
        Tool {
            name: "restore",
            effect: Effect::Replaces,
            description: "Put files back as they were at a revision. Call `log` first. To take back only your own \
                work, prefer `undo`.",
            required: &["rev", "expected_head"],
            properties: json!({
                "rev": text("A revision's id or a checkpoint, not a relative name."),
                "expected_head": text("The `head` that `log` gave."),
                "paths": texts("Only these files; by default, all that changed since."),
                "dry_run": dry_run(),
            }),
        },
        Tool {
            name: "checkpoint",
            effect: Effect::Acts,
            description: "Name the present state, to `restore` or `diff` against later.",
            required: &["name"],
            properties: json!({"name": text("A name that is not in use.")}),
        },
    ]
}
