//! Large and extreme input: the limits, and costs that can be counted without a clock.

use serde_json::json;

use crate::support::{Agent, Project, Reply, finish};

#[test]
fn a_new_file_may_be_a_hundred_directories_deep() {
    let p = Project::new(&[]);
    let at_depth = |depth: usize| "d/".repeat(depth) + "f";
    p.refused("too_large", &["write", &at_depth(101), "--text", "x"]).says("the limit is 100");
    assert!(!p.exists("d"));
    p.ok(&["write", &at_depth(100), "--text", "x"]);
    p.put(&at_depth(120), "made by hand");
    p.ok(&["write", &(at_depth(120) + "2"), "--text", "beside it"]);
}

#[test]
fn a_request_may_have_a_million_values_and_any_number_of_commas_in_a_string() {
    let p = Project::new(&[("f", "x\n")]);
    let call = |request: serde_json::Value| Reply::of(finish(p.command(&["call"]), request.to_string()));
    assert_eq!(call(json!({"op": "read", "path": "f", "id": vec![0; 1_000_001]})).code(), "too_large");
    let text = "\",".repeat(1_100_000);
    call(json!({"op": "write", "path": "g", "content": text})).succeeded();
    assert!(p.text("g") == text);
}

#[test]
fn a_hosts_edit_is_recorded_however_long_the_hosts_report_of_it() {
    let p = Project::new(&[("f", "1\n")]);
    let agent = Agent::new(&p, "s");
    agent.read("f");
    let mut after = agent.after(&agent.begin_edit("f", "1", "2"));
    p.put("f", "2\n");
    after["tool_response"] = json!({"structuredPatch": [{"lines": vec![0; 1_000_001]}]});
    assert!(finish(agent.hook(), after.to_string()).status.success());
    assert_eq!(p.ok(&["status"])["pending"], json!(["f"]));
}

#[test]
fn reading_and_editing_start_no_git_and_still_follow_the_systems_settings() {
    let mut p = Project::unread(&[]);
    p.put("f", b"caf\xe9\n");
    p.put("../tools/bin/git", "#!/bin/sh\n: > \"$0.ran\"\n");
    p.chmod("../tools/bin/git", 0o755);
    p.put("../tools/etc/gitconfig", "[core]\nattributesFile = ../attributes\n");
    p.put("../attributes", "f working-tree-encoding=latin1\n");
    p.env.retain(|name, _| name != "GIT_CONFIG_NOSYSTEM");
    p.env.insert("PATH".into(), p.scratch.join("tools/bin").into());
    p.ok(&["read", "f"]).says("café");
    p.edit("f", "é", "è", &[]);
    assert!(!p.exists("../tools/bin/git.ran"));
}

#[test]
fn packing_removes_the_temporary_objects_that_a_kill_has_left() {
    let p = Project::new(&[("f", "")]);
    let left = p.history_path().join("objects/00/tmp_obj_left");
    std::fs::create_dir_all(left.parent().unwrap()).unwrap();
    std::fs::write(&left, "").unwrap();
    // Without git, `gc` does only what packing in the background does, and prunes nothing.
    p.command(&["gc"]).env("PATH", "").output().unwrap();
    assert!(!left.exists());
}

#[test]
fn the_number_of_git_processes_does_not_grow_with_the_files() {
    let processes = |files: usize, command: &[&str]| {
        let names: Vec<_> = (0..files).map(|number| format!("f{number}")).collect();
        let mut p = Project::unread(&names.iter().map(|name| (name.as_str(), "x\n")).collect::<Vec<_>>());
        let appends: Vec<_> = names.iter().map(|name| json!({"op": "append", "path": name, "content": name})).collect();
        p.json_with(&["apply"], json!(appends).to_string()).succeeded();
        p.env.insert("GIT_TRACE".into(), p.scratch.join("trace").into());
        let named = names.iter().map(String::as_str).filter(|_| command.ends_with(&["--"]));
        p.ok(&Vec::from_iter(command.iter().copied().chain(named)));
        std::fs::read_to_string(p.scratch.join("trace")).unwrap_or_default().matches("built-in: git").count()
    };
    for command in [
        &["restore", "HEAD"][..],
        &["restore", "HEAD", "--"],
        &["promote", "-m", "All"],
        &["promote", "--split", "-m", "All"],
    ] {
        let few = processes(3, command);
        assert!(few > 0 && processes(30, command) == few, "{command:?}");
    }
}
