//! Changing a JSON settings file. All else that is there stays as it was written, comments included.

use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstArray, CstInputValue, CstObject, CstObjectProp, CstRootNode};
use serde_json::Value;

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

/// One command that a host runs on an event.
pub(super) struct Handler {
    pub event: String,
    own: CstObject,
    /// The item of the event's list: the handler itself, or its group.
    entry: CstObject,
    within: CstObjectProp,
    top: CstObject,
}

impl Settings {
    pub fn parse(text: &str) -> Result<Settings, String> {
        let text = if text.trim().is_empty() { "{}\n" } else { text };
        let root = CstRootNode::parse(text, &STRICT_BUT_FOR_COMMENTS).map_err(|cause| cause.to_string())?;
        let top = root.object_value_or_create().ok_or("it is not a JSON object")?;
        Ok(Settings { root, top })
    }

    /// Every hook's, whether it stands in a group or by itself.
    pub fn handlers(&self) -> Result<Vec<Handler>, String> {
        check_once(&self.top, "hooks")?;
        let (mut handlers, Some(hooks)) = (Vec::new(), self.top.object_value("hooks")) else { return Ok(Vec::new()) };
        let objects = |list: Option<CstArray>| {
            Vec::from_iter(list.iter().flat_map(CstArray::elements).filter_map(|element| element.as_object()))
        };
        for property in hooks.properties() {
            let event = property.decoded_name().unwrap_or_default();
            for entry in objects(property.array_value()) {
                let own = entry.array_value("hooks").map_or(vec![entry.clone()], |group| objects(Some(group)));
                let handler = |own| Handler {
                    event: event.clone(),
                    own,
                    entry: entry.clone(),
                    within: property.clone(),
                    top: self.top.clone(),
                };
                handlers.extend(own.into_iter().map(handler));
            }
        }
        Ok(handlers)
    }

    pub fn flag(&self, name: &str) -> Option<bool> {
        field(&self.top, name).as_bool()
    }

    /// Whether Claude Code's plugin is on, from whatever marketplace, if they say.
    pub fn is_plugin_enabled(&self) -> Option<bool> {
        let plugins = field(&self.top, "enabledPlugins");
        plugins.as_object()?.iter().find(|(name, _)| name.starts_with("editgate@"))?.1.as_bool()
    }

    pub fn add_version(&self) {
        if self.top.get("version").is_none() {
            self.top.append("version", input(1.into()));
        }
    }

    pub fn remove_lone_version(&self) {
        self.top
            .get("version")
            .filter(|_| self.top.properties().len() == 1)
            .into_iter()
            .for_each(CstObjectProp::remove);
    }

    pub fn add_hook(&self, event: &str, entry: Value) -> Result<(), String> {
        let entries = section(&self.top, "hooks")?.array_value_or_create(event);
        entries.ok_or_else(|| format!("\"{event}\" under \"hooks\" is not a list"))?.append(input(entry));
        Ok(())
    }

    pub fn check_events(&self) -> Result<(), String> {
        let Some(hooks) = self.top.object_value("hooks") else { return Ok(()) };
        hooks
            .properties()
            .iter()
            .filter_map(CstObjectProp::decoded_name)
            .try_for_each(|event| check_once(&hooks, &event))
    }

    /// One of that name that has been adjusted stays as it is.
    pub fn add_server(&self, server: &Value) -> Result<(), String> {
        let servers = section(&self.top, "mcpServers")?;
        if servers.get("editgate").is_none() {
            servers.append("editgate", input(server.clone()));
        } else if let Some(own) =
            self.own_server(server).and_then(|it| it.object_value()).filter(|it| field(it, "args") != server["args"])
        {
            own.get("args").into_iter().for_each(|args| args.set_value(input(server["args"].clone())));
        }
        Ok(())
    }

    pub fn remove_server(&self, server: &Value) {
        if let Some(own) = self.own_server(server) {
            own.remove();
            remove_if_empty(&self.top, "mcpServers");
        }
    }

    fn own_server(&self, server: &Value) -> Option<CstObjectProp> {
        let own = self.top.object_value("mcpServers")?.get("editgate")?;
        let found = own.to_serde_value()?;
        let args = |server: &Value| {
            Vec::from_iter(server["args"].as_array().into_iter().flatten().take_while(|it| *it != "--from").cloned())
        };
        (found["command"] == server["command"] && args(&found) == args(server)).then_some(own)
    }

    /// Gives no text if the change has taken out all that there was.
    pub fn amend(text: &str, change: impl FnOnce(&Settings) -> Result<(), String>) -> Result<String, String> {
        let settings = Settings::parse(text)?;
        let before = settings.root.to_string();
        change(&settings)?;
        Ok(match settings.root.to_string() {
            after if after == before => text.to_owned(),
            after if after.split_whitespace().collect::<String>() == "{}" => String::new(),
            after => after,
        })
    }
}

impl Handler {
    /// With its arguments, if it has them in a list.
    pub fn command(&self) -> String {
        let [command, bash, args] = ["command", "bash", "args"].map(|name| self.field(name));
        let words = [&command, &bash].into_iter().chain(args.as_array().into_iter().flatten());
        words.filter_map(Value::as_str).collect::<Vec<_>>().join(" ")
    }

    pub fn field(&self, name: &str) -> Value {
        field(&self.own, name)
    }

    pub fn matcher(&self) -> Option<String> {
        field(&self.entry, "matcher").as_str().map(str::to_owned)
    }

    /// A matcher is a regular expression. One that is more than a list of names counts as a miss, since a second hook
    /// does less harm than none.
    pub fn matches(&self, tool: &str) -> bool {
        let is_it = |name: &str| [tool, "*", ".*"].contains(&name.trim_matches(['^', '$', '(', ')']));
        self.matcher().is_none_or(|matcher| matcher.is_empty() || matcher.split('|').any(is_it))
    }

    /// Takes along what is left empty around it.
    pub fn remove(self) {
        let is_alone = self.entry.array_value("hooks").is_none_or(|group| group.elements().len() == 1);
        if is_alone {
            self.entry.remove()
        } else {
            self.own.remove()
        }
        if self.within.array_value().is_some_and(|entries| entries.elements().is_empty()) {
            self.within.remove();
            remove_if_empty(&self.top, "hooks");
        }
    }
}

/// Adds the fields of one object to another.
pub(super) fn extend(object: &mut Value, more: Value) {
    if let (Value::Object(object), Value::Object(more)) = (object, more) {
        object.extend(more);
    }
}

fn field(object: &CstObject, name: &str) -> Value {
    object.get(name).and_then(|property| property.to_serde_value()).unwrap_or_default()
}

fn remove_if_empty(top: &CstObject, name: &str) {
    let is_empty = |section: &CstObjectProp| section.object_value().is_some_and(|it| it.properties().is_empty());
    top.get(name).filter(is_empty).into_iter().for_each(CstObjectProp::remove);
}

fn section(top: &CstObject, name: &str) -> Result<CstObject, String> {
    check_once(top, name)?;
    top.object_value_or_create(name).ok_or_else(|| format!("\"{name}\" is not an object"))
}

fn check_once(object: &CstObject, name: &str) -> Result<(), String> {
    // The host would read the last of them, and this library edits the first.
    let is_named = |property: &&CstObjectProp| property.decoded_name().as_deref() == Some(name);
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
