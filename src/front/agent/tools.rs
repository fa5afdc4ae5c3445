//! The operations as tool definitions, in the format of each API.

use serde_json::{Value, json};

use super::dialect::WAIT_FOR_PREVIOUS;
use super::fields::{Field, Fields};
use super::operation::{OPERATIONS, Request};
use crate::base::{Result, digest};
use crate::record::calls::What;

pub(super) const INSTRUCTIONS: &str = "Change this project's files with these tools: each change is checked, verified \
    and recorded, and can be undone. Read a file before you change it. Prefer `edit`, with a short exact match, to \
    `write`. A refusal changes nothing and is information: it gives the cause and the next step, so correct the call \
    rather than repeat it or go around it. Changes that only pass the verifiers together go into one `apply`, or \
    between `tx` begin and commit.";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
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

/// One entry of [`OPERATIONS`].
pub(super) struct Tool {
    pub name: &'static str,
    pub effect: Effect,
    pub description: &'static str,
    pub add_fields: fn(schema: &mut Value),
    pub parse: fn(&mut Fields) -> Result<Request>,
}

/// Adds the field to a tool's input schema, if it is offered to models.
pub(super) fn add_field<T>(schema: &mut Value, field: Field<T>) {
    let Some(description) = field.description else { return };
    schema["properties"][field.name] = (field.kind.schema)();
    if !description.is_empty() {
        schema["properties"][field.name]["description"] = description.into();
    }
    if (field.kind.read)(&mut Fields::default(), field.name).is_err() {
        schema["required"].as_array_mut().expect("a schema starts with this list").push(field.name.into());
    }
}

/// The same for a call as a hook is told of it, and as the server gets it.
pub(super) fn fingerprint(tool: &str, arguments: &Value) -> What {
    let fields = arguments.as_object().into_iter().flatten().filter(|(name, _)| *name != WAIT_FOR_PREVIOUS);
    let mut arguments: Value = fields.map(|(name, value)| (name.clone(), value.clone())).collect();
    arguments.sort_all_objects();
    What::Tool(digest(format!("{tool} {arguments}")))
}

/// Every tool's definition, as an array.
pub(crate) fn definitions(format: ToolFormat) -> Value {
    OPERATIONS.iter().map(|tool| tool.definition(format)).collect()
}

impl Tool {
    pub fn definition(&self, format: ToolFormat) -> Value {
        let Tool { name, effect, description, add_fields, .. } = self;
        let mut schema = json!({"type": "object", "properties": {}, "required": [], "additionalProperties": false});
        add_fields(&mut schema);
        if format == ToolFormat::Mcp {
            schema["properties"]["session"] = json!({"type": "string", "description": "Omit unless given one."});
        }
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
