//! The report formats, completions and the manual page.

use serde_json::{Value, json};

use crate::support::Project;

const ODD_NAME: &str = "a,b: 100%\n::error::é.json";

fn broken() -> Project {
    let config = "[[verify]]\nrun = 'printf \"::stop-commands::x\\n\\033[2J\"; false'\n";
    let project = Project::unread(&[(ODD_NAME, "{}")]).configured(config);
    project.put(ODD_NAME, "\n{");
    project
}

#[track_caller]
fn report(project: &Project, format: &str, scope: &str, status: i32) -> String {
    let output = project.raw(&["check", scope, "--format", format]);
    assert_eq!(output.status.code(), Some(status));
    String::from_utf8(output.stdout).unwrap()
}

#[test]
fn annotations_keep_names_and_output_inside_their_own_command() {
    let page = report(&broken(), "github", "--worktree", 1);
    let lines: Vec<_> = page.lines().collect();
    assert!(
        lines[0].starts_with("::error file=a%2Cb%3A 100%25%0A%3A%3Aerror%3A%3Aé.json,line=2,title=editgate syntax::")
    );
    assert!(lines[1].contains("%0A::stop-commands::x") && !page.contains('\x1b'), "{page}");
    assert_eq!(lines[2..], ["checked 1 changed file: 2 errors; ran 1 verifier"]);
}

#[test]
fn sarif_has_a_rule_and_a_location_for_each_result() {
    let log: Value = serde_json::from_str(&report(&broken(), "sarif", "--worktree", 1)).unwrap();
    let run = &log["runs"][0];
    assert_eq!((&log["version"], &run["results"][0]["ruleId"]), (&json!("2.1.0"), &json!("syntax")));
    let location = &run["results"][0]["locations"][0]["physicalLocation"];
    assert_eq!(location["artifactLocation"]["uri"], "a%2Cb%3A%20100%25%0A%3A%3Aerror%3A%3A%C3%A9.json");
    assert_eq!(location["region"]["startLine"], 2);
    let rules = run["tool"]["driver"]["rules"].as_array().unwrap();
    assert!(rules.iter().any(|rule| rule["id"] == run["results"][1]["ruleId"]));
}

#[test]
fn every_report_goes_to_stdout_even_when_the_check_cannot_run() {
    let project = broken();
    assert!(report(&project, "text", "--worktree", 1).contains(":2: error (syntax): "));
    assert!(report(&project, "json", "--worktree", 1).contains("\"code\":\"findings\""));
    assert!(report(&project, "github", "--range=x", 2).starts_with("::error title=editgate bad_request::"));
    assert!(report(&project, "sarif", "--range=x", 2).contains("\"executionSuccessful\":false"));
    assert!(report(&project, "sarif", "--staged", 0).contains("\"results\":[]"));
    assert!(project.raw(&["check", "--worktree"]).stdout.is_empty());
    project.refused("findings", &["check", "--worktree", "--format", "sarif"]);
}

#[test]
fn completions_and_the_manual_page_are_the_committed_ones_and_need_no_project() {
    let nowhere = Project::plain();
    for (args, file) in [(&["completions", "bash"][..], "completions/editgate.bash"), (&["man"], "docs/editgate.1")] {
        let committed = std::fs::read(format!("{}/{file}", env!("CARGO_MANIFEST_DIR"))).unwrap();
        assert!(nowhere.raw(args).stdout == committed, "{file}");
        nowhere.ok(args).says("restore");
    }
}
