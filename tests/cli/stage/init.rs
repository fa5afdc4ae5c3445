//! `init`.

use crate::support::Project;

#[test]
fn a_cargo_project_in_a_subdirectory_gets_a_verifier_and_a_warm_stage() {
    let manifest = "[package]\nname = \"a\"\nversion = \"0.1.0\"\nedition = \"2021\"\n";
    let project = Project::new(&[("core/Cargo.toml", manifest), ("core/src/lib.rs", "pub const N: u8 = 1;\n")]);
    assert_eq!(project.ok(&["init"])["warnings"], serde_json::json!([]));
    project.in_stage("test -d core/target");
    project.no_edit("verify_failed", "core/src/lib.rs", "= 1", "= missing", &[]);
    project.edit("core/src/lib.rs", "= 1", "= 2", &[]);
}

#[test]
fn python_and_node_sources_are_checked() {
    let files = [
        ("pyproject.toml", ""),
        ("a.py", "a = 1\n"),
        ("package.json", "{}"),
        ("a.js", "let a = 1\n"),
        ("b.js", "let b = 1\n"),
    ];
    let project = Project::new(&files);
    project.ok(&["init"]);
    project.no_edit("verify_failed", "a.py", "= 1", "= (", &[]);
    project.refused("verify_failed", &["run", "sh", "-c", "echo > a.js; echo '(' > b.js"]);
    project.edit("b.js", "= 1", "= 2", &[]);
    project.edit("b.js", "let", "export const", &[]);
    project.no_edit("verify_failed", "b.js", "= 2", "= (;", &[]).says("b.js");
    project.ok(&["write", "sloppy.js", "--text", "with (Math) { module.exports = PI }\n"]);
}

#[test]
fn only_installed_tools_are_proposed() {
    let mut project = Project::unread(&[("go.mod", "module a\n"), ("a.go", "package a\n"), ("Cargo.toml", "")]);
    project.env.insert("PATH".into(), project.scratch.join("bin").into());
    project.ok(&["init"]).says("no verifier");
    project.remove(".editgate.toml");

    project.put("../bin/go", "#!/bin/sh\nread -r line < a.go; test \"$1 $line\" = 'build package a'\n");
    project.chmod("../bin/go", 0o755);
    project.ok(&["init"]).says("1 verifier");
    let config = project.text(".editgate.toml");
    assert!(config.contains("\nrun = \"go build") && !config.contains("cargo"), "{config}");
}

#[test]
fn what_is_commented_out_is_valid_once_switched_on() {
    let project = Project::unread(&[]);
    project.ok(&["init"]);
    let is_setting =
        |line: &&str| line.starts_with('[') || line.split_once(" = ").is_some_and(|(key, _)| !key.contains(' '));
    let config = project.text(".editgate.toml");
    let settings: Vec<_> = config.lines().filter_map(|line| line.strip_prefix("# ")).filter(is_setting).collect();
    project.put(".editgate.toml", settings.join("\n"));
    project.refused("protected", &["read", ".env"]);
}

#[test]
fn it_makes_a_project_outside_git_and_never_replaces_a_config() {
    let project = Project::plain();
    assert_eq!(project.ok(&["init"])["write_applied"], true);
    project.ok(&["write", "f", "--text", "f"]);
    project.put(".editgate.toml", "not even toml");
    assert_eq!(project.json(&["init"]).code(), "exists");
    assert_eq!(project.text(".editgate.toml"), "not even toml");
}
