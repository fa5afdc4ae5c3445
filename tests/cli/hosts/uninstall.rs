//! `uninstall`.

use std::fs::File;
use std::io::Write;

use rustix::fs::{Mode, OFlags};
use rustix::pty;

use crate::support::{Agent, Project};

const SETTINGS: &str = ".claude/settings.json";

/// Names of editgate's in git's directory, and its stages.
fn leftovers(project: &Project) -> String {
    let search = "find .git -name 'editgate*'; find ../home -path '*/stages/*'";
    String::from_utf8(project.program("sh", &["-c", search]).output().unwrap().stdout).unwrap()
}

#[test]
fn it_removes_all_that_was_added_and_leaves_the_users_bytes_and_work() {
    let mine = [(SETTINGS, "{\"model\":\"mine\",\"hooks\":{}}"), (".gemini/settings.json", "not JSON"), ("f", "1\n")];
    let project = Project::unread(&mine);
    let before = project.tree();
    project.put(".editgate.toml", "[[verify]]\nrun = 'true'\n");
    for target in ["claude", "codex", "cursor", "copilot", "opencode", "pre-commit", "github"] {
        project.ok(&["setup", target]);
    }
    Agent::new(&project, "s").shell("echo 2 > f");
    project.ok(&["verify"]);
    assert!(leftovers(&project).contains("stages"));
    project.refused("bad_request", &["uninstall"]).says("--yes").says("private copies").says(SETTINGS);
    project.ok(&["uninstall", "--yes"]);
    assert_eq!((project.text("f"), leftovers(&project)), ("2\n".into(), String::new()));
    project.put("f", "1\n");
    assert_eq!((project.tree(), project.exists(".github")), (before, false));
    assert_eq!((project.ok(&["uninstall"]).code(), leftovers(&project)), ("unchanged", String::new()));
}

#[test]
fn what_the_user_has_added_since_stays_and_what_still_runs_editgate_is_named() {
    let project = Project::unread(&[]);
    project.ok(&["setup", "claude"]);
    project.ok(&["setup", "codex", "--user"]);
    project.put(SETTINGS, project.text(SETTINGS).replacen("{\n", "{\n  \"model\": \"mine\",\n", 1));
    project.put(".cursor/hooks.json", r#"{"hooks": {"stop": [{"command": "/opt/editgate hook cursor"}]}}"#);
    let of_user = project.text("../home/.codex/hooks.json");
    let reply = project.ok(&["uninstall", "--yes"]);
    reply.says("`editgate setup codex --user --remove`").says(".cursor/hooks.json");
    assert_eq!(project.text(SETTINGS), "{\n  \"model\": \"mine\"\n}\n");
    assert_eq!(project.text("../home/.codex/hooks.json"), of_user);
}

#[test]
fn an_agent_cannot_run_it() {
    for variable in ["CLAUDE_CODE_SESSION_ID", "CODEX_THREAD_ID", "GEMINI_CLI", "OPENCODE"] {
        let mut project = Project::new(&[("f", "")]).configured("");
        project.env.insert(variable.into(), "1".into());
        project.refused("protected", &["uninstall", "--yes"]).says("terminal of their own");
        assert!(project.exists(".git/editgate/main.git"));
    }
}

#[test]
fn a_broken_config_or_history_does_not_stand_in_the_way() {
    let in_history = |file: &str| format!("echo broken > .git/editgate/main.git/{file}");
    for damage in ["echo '[' > .editgate.toml".into(), in_history("gate/format"), in_history("refs/heads/edits")] {
        let project = Project::unread(&[]);
        project.ok(&["setup", "claude"]);
        project.sh(&damage);
        project.ok(&["uninstall", "--yes"]);
        assert_eq!((project.tree().len(), leftovers(&project)), (0, String::new()), "{damage}");
    }
}

#[test]
fn other_histories_and_files_beside_its_own_stay() {
    let project = Project::new(&[("f", ""), ("main.rs", "")]);
    project.git(&["worktree", "add", "-q", "../linked"]);
    project.ok(&["-C", "../linked", "write", "g", "--text", "new"]);
    project.ok(&["uninstall", "--yes"]).says("linked");
    project.ok(&["-C", "../linked", "undo"]);
    project.ok(&["-C", "../linked", "uninstall", "--yes"]);
    assert_eq!(leftovers(&project), "");
    for store in [".", "kept/here"] {
        project.put(".editgate.toml", format!("store = '{store}'\n"));
        project.ok(&["read", "f"]);
        project.ok(&["uninstall", "--yes"]);
        assert_eq!(Vec::from_iter(project.tree().into_keys()), ["f", "main.rs"]);
    }
}

#[test]
fn outside_git_it_leaves_the_directory_as_it_was() {
    let project = Project::plain();
    project.ok(&["init"]);
    project.ok(&["setup", "gemini"]);
    project.ok(&["uninstall", "--yes"]);
    assert_eq!(project.root.read_dir().unwrap().count(), 0);
}

#[test]
fn at_a_terminal_it_takes_a_yes() {
    let project = Project::unread(&[]).configured("");
    for (answer, stays) in [("\n", true), ("no\n", true), ("Y\n", false)] {
        let open = |name: &std::ffi::CStr| {
            File::from(rustix::fs::open(name, OFlags::RDWR | OFlags::NOCTTY | OFlags::CLOEXEC, Mode::empty()).unwrap())
        };
        let mut master = open(c"/dev/ptmx");
        pty::grantpt(&master).and_then(|()| pty::unlockpt(&master)).unwrap();
        let slave = open(&pty::ptsname(&master, Vec::new()).unwrap());
        master.write_all(answer.as_bytes()).unwrap();
        let output = project.command(&["uninstall"]).stdin(slave.try_clone().unwrap()).stderr(slave).output().unwrap();
        assert_eq!((output.status.success(), project.exists(".editgate.toml")), (true, stays), "{answer}");
    }
}
