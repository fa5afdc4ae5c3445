//! `check`, and the generated documentation.

mod findings;
mod overrides;
mod reports;
mod repositories;
mod setup;
mod verifiers;

use crate::support::{Project, Reply};

/// `code path` of each finding of that severity, sorted.
fn of_severity(reply: &Reply, severity: &str) -> Vec<String> {
    let findings = reply["findings"].as_array().unwrap_or_else(|| panic!("no findings in {}", reply.0));
    let mut named: Vec<_> = (findings.iter().filter(|finding| finding["severity"] == severity))
        .map(|finding| format!("{} {}", finding["code"].as_str().unwrap(), finding["path"].as_str().unwrap()))
        .collect();
    named.sort();
    named
}

/// Runs `check`, which has to leave the project's files, index, refs and objects alone.
#[track_caller]
fn errors(project: &Project, args: &[&str]) -> Vec<String> {
    let state = || (project.tree(), project.get(".git/index"), project.git(&["count-objects"]));
    let before = state();
    let reply = project.json(&[&["check"], args].concat());
    assert!(state() == before, "check changed the project");
    let errors = of_severity(&reply, "error");
    assert_eq!(reply.code(), if errors.is_empty() { "ok" } else { "findings" });
    errors
}

const NONE: [&str; 0] = [];
