//! Running `check`, and reading its findings.

use super::{Project, REJECTS_BAD, Reply, numbered};

/// `code path` of each finding of that severity, sorted.
pub fn of_severity(reply: &Reply, severity: &str) -> Vec<String> {
    let findings = reply["findings"].as_array().unwrap_or_else(|| panic!("no findings in {}", reply.0));
    let mut named: Vec<_> = (findings.iter().filter(|finding| finding["severity"] == severity))
        .map(|finding| format!("{} {}", finding["code"].as_str().unwrap(), finding["path"].as_str().unwrap()))
        .collect();
    named.sort();
    named
}

/// Runs `check`, which has to leave the project's files, index, refs and objects alone.
#[track_caller]
pub fn errors(project: &Project, args: &[&str]) -> Vec<String> {
    let state = || (project.tree(), project.get(".git/index"), project.git(&["count-objects"]));
    let before = state();
    let reply = project.json(&[&["check"], args].concat());
    assert!(state() == before, "check changed the project");
    let errors = of_severity(&reply, "error");
    assert_eq!(reply.code(), if errors.is_empty() { "ok" } else { "findings" });
    errors
}

pub fn finds_truncation_and_verifies(project: &Project) {
    project.put("plan.md", "x\n");
    project.put("f.txt", "BAD\n");
    let expected = ["truncation plan.md", "verify_failed f.txt"];
    assert_eq!(errors(project, &["--worktree"]), expected);
    project.git(&["add", "-A"]);
    assert_eq!(errors(project, &[]), expected);
    project.commit();
    assert_eq!(errors(project, &["--range", "HEAD~1...HEAD"]), expected);
}

pub fn made_with(options: &[&str]) -> Project {
    Project::plain().init(options, &[("plan.md", &numbered(200)), (".editgate.toml", REJECTS_BAD)])
}
