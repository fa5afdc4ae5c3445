//! Path policy, and mistakes in the config.

use crate::support::Project;

#[test]
fn nothing_outside_the_project_is_read_or_written() {
    let project = Project::new(&[("f", "a\n")]);
    project.put("../project-x/secret", "private\n");
    project.link("out", "../project-x");
    project.link("dangling", "../project-x/new");
    for path in ["../project-x/secret", "out/secret", project.scratch.join("project-x/secret").to_str().unwrap()] {
        assert!(!project.refused("outside_project", &["read", path]).content().contains("private"));
    }
    for path in ["out/new", "dangling", "missing/../../project-x/new"] {
        project.refused("outside_project", &["write", path, "--text", "x"]);
    }
    project.refused("outside_project", &["mv", "f", "out/new"]);
    assert!(!project.exists("../project-x/new"));
}

#[test]
fn the_rules_hold_for_a_links_name_and_for_its_target() {
    let config = "[paths]\nwrite = ['src', '*.lock']\nprotect = ['*.lock']\nhide = ['.env']\n";
    let project = Project::new(&[("src/f", "a\n"), ("README", "a\n"), ("src/x.lock", "a\n")]).configured(config);
    project.put("src/.env", "private\n");
    project.link("src/env", ".env");
    project.link("src/readme", "../README");
    project.link("alias", "src/f");
    for path in ["src/.env", "src/env", ".git/config", "src/.GiT/x"] {
        project.refused("protected", &["read", path]);
    }
    for path in ["README", "src/readme", "alias", "src/x.lock", ".editgate.toml", ".mcp.json", "src/.GIT/config"] {
        project.refused("protected", &["write", path, "--text", "x", "--allow", "not_read"]);
    }
    project.refused("protected", &["mv", "src/f", "f"]);
    project.refused("protected", &["rm", "src/x.lock"]);
    assert!(!project.ok(&["read", "src"]).content().contains(".env"));
    project.edit("src/f", "a", "b", &[]);
}

#[test]
fn a_negated_pattern_makes_an_exception_inside_a_directory_too() {
    let project = Project::new(&[]).configured("[paths]\nwrite = ['src', '!src/generated']\n");
    project.ok(&["write", "src/f", "--text", "x"]);
    project.refused("protected", &["write", "src/generated/f", "--text", "x"]);
}

#[test]
fn a_mistake_in_the_config_is_named_with_its_line() {
    let project = Project::new(&[("f", "a\n")]);
    for (config, line, word) in [
        ("\n[paths]\nprotct = []\n", 3, "protct"),
        ("[[verify]]\nrun = 'true'\ntimeout = 'soon'\n", 3, "soon"),
        ("\n[[verify]]\nname = 'x'\n", 2, "run"),
        ("[guard]\nallow = [\n'syntax',\n'stale']\n", 4, "stale"),
        ("[encodings]\n'a' = 'utf-8'\n'*.c' = 'klingon'\n", 3, "klingon"),
        ("[paths]\nhide = '.env'\n", 2, "hide"),
        ("\u{feff}autocommit = false\r\nmax_file_bytes = -1\r\n", 2, "-1"),
        ("[recovery]\nmode = 'maybe'\n", 2, "shadow"),
        ("[paths\n", 1, "[paths"),
    ] {
        project.put(".editgate.toml", config);
        project.no_edit("bad_config", "f", "a", "b", &[]).says(&format!("line {line}")).says(word);
    }
}
