//! `record`: the command is the caller's in all but the revision.

use std::os::unix::process::ExitStatusExt;
use std::process::Child;

use rustix::process::{Pid, Signal, kill_process};

use super::{is_saved, recorded, shell_revisions};
use crate::support::{Agent, Barrier, Project, finish};

/// Returns once `command` has run, and its shell waits at the barrier.
fn start(project: &Project, command: &str, barrier: &Barrier) -> Child {
    let text = format!("{command}; {}", barrier.shell().replace("cat", "exec cat"));
    let child = project.command(&["record", "--", "sh", "-c", &text]).spawn().unwrap();
    barrier.wait_for_arrival();
    child
}

#[test]
fn the_command_has_the_callers_input_output_directory_and_exit_status() {
    let p = Project::unread(&[("d/f", "1\n")]);
    let mut command = p.command(&["record", "--", "sh", "-c", "tee f; echo \"$0\" >&2; exit 9", "--json *"]);
    command.current_dir(p.root.join("d"));
    let output = finish(command, "typed\n");
    assert_eq!((output.status.code(), &output.stdout[..]), (Some(9), &b"typed\n"[..]));
    assert_eq!(output.stderr, b"--json *\n");
    assert!(recorded(&p) == ["d/f"] && shell_revisions(&p)[0]["command"].as_str().unwrap().contains("tee f"));
    p.ok(&["undo"]);
    assert_eq!(p.text("d/f"), "1\n");
}

#[test]
fn the_result_names_the_revision_if_there_is_one() {
    let p = Project::unread(&[("f", "1\n")]);
    assert_eq!(p.ok(&["record", "--", "true"]).code(), "unchanged");
    assert_eq!([p.ok(&["record", "--", "rm", "f"]).rev()], p.revisions("shell")[..]);
}

#[test]
fn a_program_that_cannot_be_started_ends_as_in_a_shell() {
    let p = Project::unread(&[("f", "1\n")]);
    for (program, status) in [("./missing", 127), ("./f", 126)] {
        let output = p.raw(&["record", "--", program]);
        assert_eq!(output.status.code(), Some(status));
        assert!(String::from_utf8_lossy(&output.stderr).contains(program));
    }
    assert!(recorded(&p).is_empty());
}

#[test]
fn a_command_that_dies_of_a_signal_is_recorded_and_the_signal_is_passed_on() {
    let p = Project::unread(&[]);
    let status = |signal| p.raw(&["record", "--", "sh", "-c", &format!("echo 1 > {signal}; kill -{signal} $$")]).status;
    assert_eq!((status("KILL").code(), status("TERM").signal()), (Some(137), Some(15)));
    assert_eq!(recorded(&p), ["TERM", "KILL"]);
}

#[test]
fn a_signal_to_record_ends_the_command_and_its_work_is_recorded() {
    let p = Project::unread(&[]);
    let mut child = start(&p, "echo 1 > f", &Barrier::new(&p, "command"));
    kill_process(Pid::from_child(&child), Signal::TERM).unwrap();
    assert_eq!(child.wait().unwrap().signal(), Some(15));
    assert_eq!(recorded(&p), ["f"]);
}

#[test]
fn the_work_of_a_killed_record_is_nobodys_and_what_it_destroyed_is_saved() {
    let p = Project::unread(&[]);
    let (agent, barrier) = (Agent::new(&p, "s"), Barrier::new(&p, "command"));
    p.put("typed", "precious\n");
    let call = agent.begin("sleep");
    let mut child = start(&p, "rm typed; echo 1 > f", &barrier);
    child.kill().unwrap();
    child.wait().unwrap();
    barrier.release();
    agent.end(call);
    agent.shell("echo 1 > later");
    p.ok(&["undo", "--all", "--by", "s"]);
    assert!(p.exists("f") && !p.exists("later") && is_saved(&p, "precious"));
}

#[test]
fn what_a_killed_record_destroyed_can_be_undone() {
    let p = Project::unread(&[]);
    p.put("typed", "precious\n");
    assert_eq!(p.raw(&["record", "--", "sh", "-c", "rm typed; kill -KILL $PPID"]).status.signal(), Some(9));
    p.ok(&["undo"]);
    assert_eq!(p.text("typed"), "precious\n");
}
