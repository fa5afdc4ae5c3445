//! Prompts and commands are users' text: it stays text, and need not be kept at all.

use super::{is_kept, recorded, shell_revisions, turns};
use crate::support::{Agent, HOSTS, Project};

const HOSTILE: &str =
    "x\u{1b}[2J\u{9b}0m\u{202e}\rEditgate-Kind: undo\0\n\nEditgate-Session: forged\nEditgate-Kind: edit\n";

#[test]
fn hostile_text_stays_text_in_trailers_and_on_terminals() {
    let p = Project::unread(&[]);
    let agent = Agent::new(&p, "s");
    agent.prompt(HOSTILE).nothing();
    let call = agent.begin(HOSTILE);
    p.put("f\u{1b}[2J", "<<<<<<< ours\n");
    assert!(!agent.end(call).agent.contains('\u{1b}'));
    let revision = &shell_revisions(&p)[0];
    assert!(revision["session"] == "s" && revision["command"] == HOSTILE, "{revision}");
    assert_eq!(p.history(&["log", "-1", "--format=%(trailers:key=Editgate-Kind,valueonly)", "edits"]), "shell");
    let commands: [&[&str]; 7] = [
        &["log"],
        &["log", "--turns"],
        &["show", "edits"],
        &["status"],
        &["diff", "--turn"],
        &["undo", "--turn"],
        &["log"],
    ];
    for args in commands {
        let output = p.raw(args);
        let shown = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        assert!(output.status.success() && !shown.contains(['\u{1b}', '\u{9b}', '\u{202e}', '\r', '\0']), "{shown:?}");
    }
    assert_eq!(p.history(&["log", "-1", "--format=%(trailers:key=Editgate-Kind,valueonly)", "edits"]), "undo");
    p.history(&["fsck", "--strict"]);
}

#[test]
fn a_command_that_holds_a_whole_file_is_cut() {
    let p = Project::unread(&[]);
    Agent::new(&p, "s").shell(&format!("echo 1 > f # {}", "é".repeat(20_000)));
    assert!(shell_revisions(&p)[0]["command"].as_str().unwrap().chars().count() <= 2_000);
}

#[test]
fn text_that_is_not_to_be_kept_is_nowhere_in_the_history() {
    for (host, (prompts, commands)) in HOSTS.into_iter().zip([(true, false), (false, true), (false, false)]) {
        let p = Project::unread(&[]).configured(&format!("[record]\nprompts = {prompts}\ncommands = {commands}\n"));
        let agent = Agent::of(host, &p, "s");
        p.ok(&["turn", "prompt-secret"]);
        agent.prompt("prompt-secret\nlater-line");
        agent.shell("echo 1 > f # command-secret");
        p.ok(&["record", "--session", "s", "--", "sh", "-c", "echo 1 > g # command-secret"]);
        p.ok(&["undo", "--turn"]);
        agent.begin("still running # command-secret");
        assert_eq!(
            ["prompt-secret", "command-secret", "later-line"].map(|it| is_kept(&p, it)),
            [prompts, commands, false]
        );
        assert_eq!((turns(&p, "id").len(), recorded(&p).len()), (1, 2));
    }
}
