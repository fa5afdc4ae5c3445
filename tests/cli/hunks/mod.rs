//! Pending work by the hunk: who owns it, rejecting it, and committing it.

mod commit;
mod lineage;
mod model;
mod owners;
mod reject;
mod text_model;

use serde_json::Value;

use crate::support::{Project, numbered};

/// A file `f` of 40 numbered lines.
fn project() -> Project {
    Project::unread(&[("f", &numbered(40))])
}

fn change(p: &Project, session: &str, path: &str, old: &str, new: &str) {
    p.ok(&["read", path, "--session", session]);
    p.edit(path, old, new, &["--session", session]);
}

fn run(p: &Project, session: &str, script: &str) {
    p.ok(&["--session", session, "record", "--", "sh", "-c", script]);
}

fn by_hand(p: &Project, path: &str, old: &str, new: &str) {
    assert!(p.text(path).contains(old));
    p.put(path, p.text(path).replace(old, new));
}

fn hunks(p: &Project) -> Vec<Value> {
    p.ok(&["diff"])["hunks"].as_array().unwrap().clone()
}

fn field(hunks: &[Value], name: &str) -> Vec<String> {
    hunks.iter().map(|hunk| hunk[name].as_str().unwrap().to_owned()).collect()
}

fn ids(p: &Project) -> Vec<String> {
    field(&hunks(p), "id")
}

/// The numbered lines, with some words replaced.
fn with(replaced: &[(&str, &str)]) -> String {
    replaced.iter().fold(numbered(40), |text, (old, new)| text.replace(old, new))
}
