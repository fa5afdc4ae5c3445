//! The tools of `mcp --lean`. A host may send every definition with every request, so each word here is paid for often.

use serde_json::{Value, json};

use crate::front::agent::tools::{Effect, Tool, ToolFormat};

/// Each with its description, and the fields that are offered. The others are accepted all the same.
const TOOLS: [(&str, &str, &[&str]); 11] = [
    (
        "read",
        "Read a file as numbered lines, or list a directory. Read a file before you change it.",
        &["path", "lines", "encoding"],
    ),
    (
        "edit",
        "Replace one exact piece of text in a file that you have read. It is verified first; a refusal changes nothing and says what to do.",
        &["path", "old_string", "new_string", "replace_all", "allow", "expected_version", "encoding"],
    ),
    (
        "write",
        "Create a file, or replace all of one that you have read in full.",
        &["path", "content", "allow", "expected_version", "encoding"],
    ),
    ("rm", "Remove a file that you have read.", &["path", "allow"]),
    ("mv", "Move a file that you have read.", &["path", "to", "allow"]),
    ("apply", "Make several changes that are verified together: all land or none.", &["operations", "patch", "allow"]),
    (
        "tx",
        "After `begin` your changes are held until `commit` verifies and lands them all.",
        &["action", "path", "allow"],
    ),
    ("verify", "Run the project's verifiers, with your held changes.", &[]),
    ("undo", "Reverse your last change, keeping what others did since.", &["rev", "all", "turn"]),
    ("diff", "Show the changes that are not yet committed to git.", &["paths"]),
    ("log", "List revisions, newest first.", &["path", "before"]),
];

/// Fields whose names say enough.
const PLAIN_FIELDS: [&str; 8] =
    ["encoding", "path", "paths", "content", "new_string", "replace_all", "to", "expected_version"];

pub(super) fn has(tool: &Tool) -> bool {
    TOOLS.iter().any(|(name, ..)| *name == tool.name)
}

pub(super) fn definition(tool: &Tool) -> Option<Value> {
    let (name, description, fields) = TOOLS.iter().find(|(name, ..)| *name == tool.name)?;
    let mut full = tool.definition(ToolFormat::Mcp)["inputSchema"].take();
    let mut properties = json!({});
    for field in fields.iter().chain(&["session"]) {
        properties[field] = full["properties"][field].take();
        match *field {
            "allow" => {
                properties[field] =
                    json!({"type": "array", "items": {"type": "string"}, "description": "Only as a refusal advises."})
            }
            plain if PLAIN_FIELDS.contains(&plain) => {
                properties[field].as_object_mut().into_iter().for_each(|it| drop(it.shift_remove("description")))
            }
            _ => {}
        }
    }
    let annotations = match tool.effect {
        Effect::Reads => json!({"readOnlyHint": true}),
        Effect::Acts | Effect::Adds => json!({"destructiveHint": false, "openWorldHint": false}),
        Effect::Replaces => json!({"openWorldHint": false}),
    };
    let schema = json!({"type": "object", "properties": properties, "required": full["required"]});
    Some(json!({"name": name, "description": description, "inputSchema": schema, "annotations": annotations}))
}
