//! `tools`: the definitions that models are given.

use serde_json::{Value, json};

use crate::support::{Project, Reply, finish};

/// Models are prompted with this text, so any change to it has to be deliberate. To accept one, write the output of
/// `editgate tools --format mcp` to the snapshot.
#[test]
fn the_definitions_match_the_snapshot() {
    let printed = String::from_utf8(Project::plain().raw(&["tools", "--format", "mcp"]).stdout).unwrap();
    let snapshot = include_str!("../snapshots/tools-mcp.json");
    for (index, (printed, expected)) in printed.lines().zip(snapshot.lines()).enumerate() {
        assert_eq!(printed, expected, "line {}", index + 1);
    }
    assert_eq!(printed.len(), snapshot.len());
}

/// Valid values of a field, going by its schema.
fn examples(name: &str, schema: &Value) -> Vec<Value> {
    if let Some(choices) = schema["enum"].as_array() {
        return choices.clone();
    }
    vec![match (name, schema["type"].as_str().unwrap()) {
        ("lines", "string") => json!("1:2"),
        ("patch", "string") => json!("*** Begin Patch\n*** Delete File: f\n*** End Patch\n"),
        ("allow", "array") => json!(["syntax"]),
        ("operations", "array") => json!([{"op": "rm", "path": "f"}]),
        (_, "string") => json!("abcdef1"),
        (_, "array") => json!(["abcdef1"]),
        (_, "integer") => json!(1),
        (_, "boolean") => json!(true),
        (_, other) => panic!("no example of {other}"),
    }]
}

#[test]
fn the_parser_accepts_every_field_of_every_schema() {
    // Outside a project, a request that parses is answered with `no_project`.
    let project = Project::plain();
    let tools: Vec<Value> = serde_json::from_slice(&project.raw(&["tools", "--format", "anthropic"]).stdout).unwrap();
    for tool in &tools {
        let properties = tool["input_schema"]["properties"].as_object().unwrap();
        let required = tool["input_schema"]["required"].as_array().unwrap().iter().filter_map(Value::as_str);
        for (field, schema) in properties {
            for example in examples(field, schema) {
                let mut input: Value =
                    required.clone().map(|name| (name, examples(name, &properties[name]).remove(0))).collect();
                input[field] = example;
                // What a schema leaves to its descriptions.
                match (tool["name"].as_str().unwrap(), field.as_str()) {
                    (_, "encoding") => input[field] = json!("latin1"),
                    ("apply", "patch" | "operations") => {}
                    ("apply", _) => input["patch"] = examples("patch", &properties["patch"]).remove(0),
                    ("tx", "action") if input["action"] == "drop" => input["path"] = json!("f"),
                    ("tx", "path") => input["action"] = json!("drop"),
                    ("tx", "message" | "allow") => input["action"] = json!("commit"),
                    _ => {}
                }
                let request = json!({"name": tool["name"], "input": input}).to_string();
                let reply = Reply::of(finish(project.command(&["call"]), &request));
                assert_eq!(reply.code(), "no_project", "{request}: {}", reply.content());
            }
        }
    }
}
