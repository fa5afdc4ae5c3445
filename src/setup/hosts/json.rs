//! Adding to a JSON settings file. All that is there stays as it was written, comments included.

use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstInputValue, CstObject, CstRootNode};
use serde_json::Value;

use crate::hooks::host::Conventions;

const STRICT_BUT_FOR_COMMENTS: ParseOptions = ParseOptions {
    allow_comments: true,
    allow_loose_object_property_names: false,
    allow_trailing_commas: false,
    allow_missing_commas: false,
    allow_single_quoted_strings: false,
    allow_hexadecimal_numbers: false,
    allow_unary_plus_numbers: false,
    allow_bare_decimal_point_numbers: false,
    allow_non_finite_numbers: false,
    allow_extended_string_escapes: false,
};

pub(super) struct Settings {
    root: CstRootNode,
    top: CstObject,
}

impl Settings {
    pub fn parse(text: &str) -> Result<Settings, String> {
        let text = if text.trim().is_empty() { "{}\n" } else { text };
        let root = CstRootNode::parse(text, &STRICT_BUT_FOR_COMMENTS).map_err(|cause| cause.to_string())?;
        let top = root.object_value_or_create().ok_or("it is not a JSON object")?;
        Ok(Settings { root, top })
    }

    /// The handler that runs the gate on `event`, and for `tool` if it is a tool's event.
    pub fn own_hook(&self, host: &Conventions, event: &str, tool: Option<&str>) -> Option<Value> {
        let groups = self.top.object_value("hooks")?.array_value(event)?.to_serde_value()?;
        let fires = |group: &&Value| tool.is_none_or(|tool| matches(group["matcher"].as_str().unwrap_or(""), tool));
        let mut handlers =
            groups.as_array()?.iter().filter(fires).filter_map(|group| group["hooks"].as_array()).flatten();
        let is_own = |handler: &&Value| {
            let words = [&handler["command"]].into_iter().chain(handler["args"].as_array().into_iter().flatten());
            host.is_own_command(&words.filter_map(Value::as_str).collect::<Vec<_>>().join(" "))
        };
        handlers.find(is_own).cloned()
    }

    pub fn check_event(&self, event: &str) -> Result<(), String> {
        check_once(&section(&self.top, "hooks")?, event)
    }

    pub fn flag(&self, name: &str) -> Option<bool> {
        self.top.to_serde_value()?[name].as_bool()
    }

    pub fn add_hook(&self, event: &str, group: Value) -> Result<(), String> {
        let groups = section(&self.top, "hooks")?.array_value_or_create(event);
        groups.ok_or_else(|| format!("\"{event}\" under \"hooks\" is not a list"))?.append(input(group));
        Ok(())
    }

    /// A server of that name that is already there may have been adjusted, and stays.
    pub fn add_server(&self, server: Value) -> Result<(), String> {
        let servers = section(&self.top, "mcpServers")?;
        if servers.get("editgate").is_none() {
            servers.append("editgate", input(server));
        }
        Ok(())
    }

    pub fn amend(text: &str, add: impl FnOnce(&Settings) -> Result<(), String>) -> Result<String, String> {
        let settings = Settings::parse(text)?;
        add(&settings).map(|()| settings.root.to_string())
    }
}

/// A matcher is a regular expression. One that is more than a list of names counts as a miss, since a second hook
/// does less harm than none.
fn matches(matcher: &str, tool: &str) -> bool {
    matcher.is_empty()
        || matcher.split('|').any(|name| [tool, "*", ".*"].contains(&name.trim_matches(['^', '$', '(', ')'])))
}

fn section(top: &CstObject, name: &str) -> Result<CstObject, String> {
    check_once(top, name)?;
    top.object_value_or_create(name).ok_or_else(|| format!("\"{name}\" is not an object"))
}

fn check_once(object: &CstObject, name: &str) -> Result<(), String> {
    // The host would read the last of them, and this library edits the first.
    let is_named = |property: &&jsonc_parser::cst::CstObjectProp| {
        property.name().and_then(|name| name.decoded_value().ok()).is_some_and(|found| found == name)
    };
    if object.properties().iter().filter(is_named).count() > 1 {
        return Err(format!("it has \"{name}\" twice"));
    }
    Ok(())
}

fn input(value: Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(value) => CstInputValue::Bool(value),
        Value::Number(value) => CstInputValue::Number(value.to_string()),
        Value::String(value) => CstInputValue::String(value),
        Value::Array(items) => CstInputValue::Array(items.into_iter().map(input).collect()),
        Value::Object(entries) => {
            CstInputValue::Object(entries.into_iter().map(|(name, value)| (name, input(value))).collect())
        }
    }
}
