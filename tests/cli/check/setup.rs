//! `setup pre-commit` and `setup github`.

use crate::support::Project;

const CONFIG: &str = ".pre-commit-config.yaml";
const WORKFLOW: &str = ".github/workflows/editgate.yml";

#[test]
fn the_hook_joins_a_config_that_keeps_its_bom_endings_and_comments() {
    let project = Project::unread(&[(CONFIG, "\u{feff}# ours\r\nrepos:\r\n- repo: meta\r\n")]);
    project.ok(&["setup", "pre-commit"]);
    let text = project.text(CONFIG);
    assert!(text.starts_with("\u{feff}# ours\r\nrepos:\r\n- repo: local\r\n"), "{text}");
    assert!(text.contains("entry: editgate check\r\n") && text.ends_with("\r\n- repo: meta\r\n"), "{text}");
    assert_eq!(project.ok(&["setup", "pre-commit"]).code(), "unchanged");
    project.put(CONFIG, "repos: [");
    project.refused("bad_config", &["setup", "pre-commit"]);
}

#[test]
fn the_workflow_is_written_once_and_replaces_no_other() {
    let project = Project::unread(&[]);
    project.ok(&["setup", "github", "--print"]).says("fetch-depth: 0");
    assert!(!project.exists(WORKFLOW));
    project.ok(&["setup", "github"]);
    project.put(WORKFLOW, project.text(WORKFLOW) + "# adapted\n");
    assert_eq!(project.ok(&["setup", "github"]).code(), "unchanged");
    project.put(WORKFLOW, "name: something else\n");
    project.refused("bad_config", &["setup", "github"]);
}
