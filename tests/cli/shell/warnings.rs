//! What the agent is told after a command: work that it discarded, rules that it broke, and what cannot be undone.

use std::fs::File;

use super::{IDLE, document, is_kept, is_saved, recorded, sed, there_and_back};
use crate::support::{Agent, Project, numbered};

#[test]
fn discarding_someone_elses_work_is_told_at_once_with_advice_that_works() {
    let p = Project::unread(&[("f", &document()), ("g", "1\n")]);
    let agent = Agent::new(&p, "s");
    p.sh(&sed("3s/.*/typed by a person/", "f"));
    Agent::new(&p, "other").edit("g", "1", "another session");
    agent.shell("echo mine > own");
    let before = p.tree();
    let told = agent.shell("git reset -q --hard; git clean -qfd");
    assert!(!told.warned("discarded_work", "f, g").agent.contains("own"), "{told:?}");
    agent.shell(&format!("{} {}", crate::support::BINARY, told.advice().join(" "))).nothing();
    assert_eq!((p.tree(), recorded(&p).len()), (before, 2));
}

#[test]
fn a_persons_lines_under_the_sessions_own_are_still_the_persons() {
    let p = Project::unread(&[("f", &document())]);
    let agent = Agent::new(&p, "s");
    p.sh(&sed("3s/.*/typed by a person/", "f"));
    agent.shell("echo own >> f").nothing();
    agent.shell("git restore f").warned("discarded_work", "out of f");
}

#[test]
fn formatting_moving_and_discarding_its_own_work_raise_no_alarm() {
    let p = Project::unread(&[("f", "a(b)\n"), ("g", "1\n"), ("clean", "1\n")]);
    let agent = Agent::new(&p, "s");
    p.put("f", "a(b)\nlet typed=call( 'one',two )\n");
    p.put("notes", "an idea\n");
    agent.edit("g", "1", "edited");
    agent.subagent("a").shell("echo helper >> g; echo scratch > tmp");
    for command in [
        "printf 'a(b);\\nlet typed = call(\\n  \"one\",\\n  two,\\n);\\n' > f",
        "mkdir d; mv notes d/renamed; git mv f moved",
        "git restore g; rm tmp clean",
    ] {
        agent.shell(command).nothing();
    }
}

#[test]
fn a_protected_file_is_judged_afterwards_and_can_be_put_back() {
    let p = Project::unread(&[("key", "1\n")]).configured("[paths]\nprotect = ['key']\n");
    for command in ["echo 2 > key", "rm key", "rm .editgate.toml", "mkdir .claude; echo {} > .claude/settings.json"] {
        let before = p.tree();
        let told = Agent::new(&p, "s").shell(command);
        p.ok(&told.warned("protected", "").advice());
        assert_eq!(p.tree(), before, "{command}");
    }
}

#[test]
fn a_command_that_breaks_the_config_is_not_recorded_but_what_it_destroyed_is_saved() {
    let p = Project::unread(&[]);
    let agent = Agent::new(&p, "s");
    p.put("typed", "precious\n");
    assert!(agent.shell("echo nonsense > .editgate.toml; rm typed").user.contains("(not_recorded)"));
    agent.shell("rm .editgate.toml");
    agent.stop().unwrap();
    assert!(is_saved(&p, "precious"));
}

#[test]
fn the_guards_findings_reach_the_agent_with_the_way_back() {
    let p = Project::unread(&[("long", &numbered(200)), ("a.json", "{}\n")]);
    for (command, code) in [("echo x > long", "truncation"), ("echo { > a.json", "syntax")] {
        let before = p.tree();
        let told = Agent::new(&p, "s").shell(command);
        p.ok(&told.warned(code, "").advice());
        assert_eq!(p.tree(), before);
    }
}

#[test]
fn a_large_untracked_file_is_told_of_once_and_again_when_it_is_destroyed() {
    let large = "large\n".repeat(100);
    let p = Project::unread(&[("tracked", &large.to_uppercase())]).configured("[record]\nmax_file_bytes = 100\n");
    let agent = Agent::new(&p, "s");
    p.put("log", &large);
    assert_eq!(agent.shell(IDLE).user.matches("(not_recorded)").count(), 1);
    agent.shell("echo more >> log").nothing();
    there_and_back(&p, "rm tracked").nothing();
    p.put("../script", "rm log");
    agent.shell("sh ../script").warned("not_recorded", "log");
    agent.shell(IDLE).nothing();
    assert!(!is_kept(&p, &large));
}

#[test]
fn a_file_of_5_gb_is_never_read() {
    let p = Project::unread(&[("f", "1\n")]);
    let agent = Agent::new(&p, "s");
    File::create(p.root.join("huge")).unwrap().set_len(5 << 30).unwrap();
    assert!(agent.shell("echo 2 > f").user.contains("huge"));
    agent.shell("echo 3 > f").nothing();
    p.ok(&["checkpoint", "here"]);
    p.put("../script", ": > huge");
    agent.shell("sh ../script").warned("not_recorded", "huge");
    assert_eq!(recorded(&p), ["f", "f"]);
}

#[test]
fn a_file_that_a_command_makes_too_large_keeps_its_old_bytes() {
    let p = Project::unread(&[]);
    let agent = Agent::new(&p, "s");
    p.put("f", "precious\n");
    let call = agent.begin("grow");
    File::create(p.root.join("f")).unwrap().set_len(5 << 30).unwrap();
    agent.end(call).warned("not_recorded", "f");
    assert!(is_saved(&p, "precious"));
}

#[test]
fn an_untracked_directory_of_over_5000_files_is_told_of_once_and_again_when_it_is_destroyed() {
    let p = Project::unread(&[("f", "1\n")]);
    let agent = Agent::new(&p, "s");
    (0..5_001).for_each(|number| p.put(&format!("crowd/{}/{number}", number % 3), "one of many"));
    let told = agent.shell("echo 2 > f");
    assert_eq!((told.user.matches("crowd").count(), told.agent.as_str()), (1, ""));
    agent.shell("echo 3 > f").nothing();
    p.put("../script", "rm -r crowd");
    agent.shell("sh ../script").warned("not_recorded", "crowd");
    assert!(recorded(&p) == ["f", "f"] && !is_kept(&p, "one of many"));
}

#[test]
fn a_nested_repository_is_left_out_and_its_removal_is_told() {
    let p = Project::unread(&[]);
    let agent = Agent::new(&p, "s");
    agent.shell("git init -q nested; echo 1 > nested/f").nothing();
    agent.shell("echo 2 > nested/f").nothing();
    there_and_back(&p, "rm -rf nested").warned("discarded_work", "nested/.git/");
    agent.shell(IDLE).nothing();
    assert!(recorded(&p).is_empty() && p.exists("nested/.git/HEAD"));
}

#[test]
fn a_large_directory_that_is_added_to_git_was_not_destroyed() {
    let p = Project::unread(&[]);
    let agent = Agent::new(&p, "s");
    (0..5_001).for_each(|number| p.put(&format!("crowd/{number}"), ""));
    assert_eq!(agent.shell("git add crowd").agent, "");
    assert!(recorded(&p).is_empty());
}

#[test]
fn a_file_that_comes_back_from_head_is_no_place_that_discarded_work_has_moved_to() {
    let p = Project::unread(&[("doc", "my precious note\n"), ("f", "1\n")]);
    p.put("f", "1\nprecious note\n");
    let agent = Agent::new(&p, "s");
    agent.shell("rm doc").nothing();
    agent.shell("git reset -q --hard").warned("discarded_work", "out of f");
}
