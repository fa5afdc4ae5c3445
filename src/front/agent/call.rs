//! One JSON request in any of its wrappings: an operation, a host's tool call, or the text editor's bare input.

use serde_json::{Map, Value, json};

use super::fields::Fields;
use super::operation::{self, Request};
use super::{dialect, options};
use crate::base::{Error, Result};

/// Where the hosts put a tool's input: Anthropic, OpenAI and MCP, Gemini.
const INPUT_NAMES: [&str; 3] = ["input", "arguments", "args"];

#[derive(Debug)]
pub(super) struct Call {
    pub session: Option<String>,
    pub request: Request,
    /// A change that is made just as it was asked for needs no diff.
    pub omits_diff: bool,
}

impl Call {
    pub fn parse(value: Value) -> Result<Call> {
        let mut object = match value {
            Value::Array(operations) => return Call::parse(json!({"op": "apply", "operations": operations})),
            Value::Object(object) if !object.contains_key("op") => object,
            other => return Call::of_operation(Fields::of("a request", other)?),
        };
        if let Some(Value::Object(function)) = object.shift_remove("function") {
            object.extend(function);
        }
        match object.shift_remove("name") {
            Some(Value::String(tool)) => Call::of_tool(&tool, input_of(&tool, object)?),
            None if object.contains_key("command") => Call::of_tool(dialect::TEXT_EDITOR, object.into()),
            _ => Err(Error::bad_request(
                "the request has neither an \"op\" nor a tool's \"name\"",
                r#"Send an operation such as {"op": "read", "path": "README.md"}, or a tool call {"name", "input"}."#,
            )),
        }
    }

    fn of_operation(mut fields: Fields) -> Result<Call> {
        let op = fields.text("op")?;
        fields.rename(&op);
        let request = operation::parse(&op, &mut fields)?;
        Call::finish(request, fields)
    }

    pub fn of_tool(tool: &str, input: Value) -> Result<Call> {
        let mut fields = Fields::of(tool, input)?;
        let request = dialect::parse(tool, &mut fields)?;
        Call::finish(request, fields)
    }

    fn finish(request: Request, mut fields: Fields) -> Result<Call> {
        let session = fields.optional_text("session")?;
        fields.raw("id");
        fields.finish().map(|()| Call { session, request, omits_diff: false })
    }
}

/// The tool's input, with what a wrapper has put beside it for the gate. All else out there describes the call.
fn input_of(tool: &str, mut call: Map<String, Value>) -> Result<Value> {
    let mut input = match INPUT_NAMES.iter().find_map(|name| call.shift_remove(*name)) {
        None | Some(Value::Null) => json!({}),
        Some(Value::String(patch)) if tool == "apply_patch" && !patch.starts_with('{') => json!({"input": patch}),
        Some(Value::String(encoded)) => super::json::parse(encoded.as_bytes())?,
        Some(input) => input,
    };
    // OpenAI gives every call a `call_id`, a read too. It is a key only beside a `trace_id`.
    if !call.contains_key("trace_id") {
        call.shift_remove("call_id");
    }
    if let Value::Object(input) = &mut input {
        let options = Fields::names_read_by(options::of_change);
        input.extend(call.into_iter().filter(|(name, _)| name == "session" || options.contains(&name.as_str())));
        // Hosts with one schema for several commands send null for the fields of the others.
        input.retain(|name, value| !value.is_null() || name == "expected_version");
    }
    Ok(input)
}
