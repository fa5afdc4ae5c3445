//! Shell commands, turns, and checkpoints of the whole tree.

mod checkpoints;
mod events;
mod failures;
mod files;
mod git;
mod hosts;
mod irreversible;
mod model;
mod record;
mod saved;
mod saved_model;
mod sessions;
mod text;
mod turns;
mod warnings;
mod whose;

use std::path::Path;

use serde_json::Value;

use crate::support::{Agent, Project, Told, numbered};

/// A command that does nothing, though its text does not show that.
const IDLE: &str = "sh /dev/null";

/// Twenty lines, so that changes can lie apart.
fn document() -> String {
    numbered(20)
}

/// Shell text that edits a file in place, which `sed` has no portable flag for.
fn sed(script: &str, path: &str) -> String {
    format!("sed '{script}' {path} > ../sed.out && cat ../sed.out > {path}")
}

/// Runs a command as a turn of its own, and checks that undoing the turn puts every file back.
#[track_caller]
fn there_and_back(project: &Project, command: &str) -> Told {
    let (agent, before) = (Agent::new(project, "s"), project.tree());
    agent.prompt("work");
    let told = agent.shell(command);
    assert!(project.tree() != before, "{command} changed nothing");
    project.ok(&["undo", "--turn"]);
    assert_eq!(project.tree(), before, "{command}");
    told
}

/// Newest first.
fn shell_revisions(project: &Project) -> Vec<Value> {
    let log = project.ok(&["log", "-n", "100"]);
    log["revisions"].as_array().unwrap().iter().filter(|entry| entry["kind"] == "shell").cloned().collect()
}

/// The files of each shell revision, newest first, with spaces between them.
fn recorded(project: &Project) -> Vec<String> {
    let paths =
        |entry: &Value| Vec::from_iter(entry["paths"].as_array().unwrap().iter().flat_map(Value::as_str)).join(" ");
    shell_revisions(project).iter().map(paths).collect()
}

/// The same for those that are `uncertain`.
fn uncertain(project: &Project) -> Vec<String> {
    let all = shell_revisions(project).into_iter().zip(recorded(project));
    all.filter(|(entry, _)| entry["uncertain"] == true).map(|(_, paths)| paths).collect()
}

/// One field of each turn, newest first.
fn turns(project: &Project, field: &str) -> Vec<String> {
    let log = project.ok(&["log", "--turns", "-n", "100"]);
    log["turns"].as_array().unwrap().iter().map(|turn| turn[field].as_str().unwrap_or("").to_owned()).collect()
}

/// Whether a revision has the text.
fn is_saved(project: &Project, text: &str) -> bool {
    project.history(&["log", "-p", "--format=", "edits"]).contains(text)
}

/// Whether the text is in any object or file of the history.
fn is_kept(project: &Project, text: &str) -> bool {
    fn is_under(path: &Path, text: &str) -> bool {
        match path.read_dir() {
            Ok(mut entries) => entries.any(|entry| is_under(&entry.unwrap().path(), text)),
            Err(_) => String::from_utf8_lossy(&std::fs::read(path).unwrap_or_default()).contains(text),
        }
    }
    project.history(&["cat-file", "--batch-all-objects", "--batch"]).contains(text)
        || is_under(&project.history_path(), text)
}
