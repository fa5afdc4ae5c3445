//! Hooks that cannot do their work, or are not called: the agent goes on, and is told what is not recorded.

use super::{IDLE, recorded, there_and_back};
use crate::support::{Agent, Barrier, Call, HOSTS, Project, Reply, finish};

/// The user is warned once, however many hooks fail.
#[track_caller]
fn goes_on_with_one_warning(agent: &Agent<'_>, reason: &str) {
    let told = [agent.prompt("work"), agent.shell("echo 1 >> f"), agent.shell("echo 2 >> f"), agent.prompt("more")];
    let all: String = told.iter().map(|told| told.user.clone() + &told.agent).collect();
    assert!(all.matches("(not_recorded)").count() == 1 && all.contains(reason), "{all}");
}

#[test]
fn a_broken_config_warns_once_and_blocks_nothing() {
    for host in HOSTS {
        let p = Project::unread(&[]).configured("nonsense = 1\n");
        goes_on_with_one_warning(&Agent::of(host, &p, "s"), "nonsense");
        p.remove(".editgate.toml");
        there_and_back(&p, "rm f");
    }
}

#[test]
fn a_history_that_cannot_be_written_warns_once_and_blocks_nothing() {
    let p = Project::unread(&[]);
    let agent = Agent::new(&p, "s");
    agent.shell(IDLE);
    // Permissions would not stop root.
    let snapshot = p.history_path().join("gate/snapshot");
    std::fs::remove_dir_all(&snapshot).unwrap();
    std::fs::write(&snapshot, "").unwrap();
    goes_on_with_one_warning(&agent, "history");
    let output = p.raw(&["record", "--", "sh", "-c", "echo ran | tee ran; exit 7"]);
    assert_eq!((output.status.code(), &output.stdout[..]), (Some(7), &b"ran\n"[..]));
    assert_eq!(String::from_utf8_lossy(&output.stderr).matches("not recorded").count(), 1);
}

#[test]
fn a_full_disk_warns_once_blocks_nothing_and_leaves_the_history_sound() {
    let p = Project::unread(&[]);
    let agent = Agent::new(&p, "s");
    agent.shell(IDLE);
    p.put("typed", "long\n".repeat(10_000));
    let mut warnings = 0;
    for _ in 0..2 {
        let before = agent.before_command(IDLE);
        for event in [before.clone(), agent.after(&Call::of(before))] {
            let mut hook = p.program("sh", &["-c", "ulimit -f 1; exec \"$0\" hook claude", crate::support::BINARY]);
            hook.env("TMPDIR", &p.scratch);
            let output = finish(hook, event.to_string());
            assert!(output.status.success(), "{output:?}");
            warnings += String::from_utf8_lossy(&output.stdout).matches("(not_recorded)").count();
        }
    }
    assert_eq!(warnings, 1);
    there_and_back(&p, "rm typed");
    p.history(&["fsck", "--strict"]);
}

#[test]
fn a_damaged_snapshot_is_taken_anew() {
    let p = Project::unread(&[("f", "1\n")]);
    let agent = Agent::new(&p, "s");
    p.put("typed", "mine\n");
    agent.shell(IDLE);
    let last = p.history_path().join("gate/snapshot/last");
    let whole = std::fs::read(&last).unwrap();
    let mut flipped = whole.clone();
    flipped[whole.len() / 2] ^= 1;
    for damaged in [&whole[..0], &whole[..whole.len() / 2], &flipped] {
        std::fs::write(&last, damaged).unwrap();
        there_and_back(&p, "rm f typed");
    }
    let call = agent.begin("rm f");
    p.remove("f");
    std::fs::write(&last, "").unwrap();
    agent.end(call).warned("not_recorded", "no snapshot");
    assert_eq!(recorded(&p).len(), 3);
}

#[test]
fn a_damaged_copy_is_never_taken_for_the_old_bytes() {
    let p = Project::unread(&[]);
    let agent = Agent::new(&p, "s");
    p.put("typed", "mine\n");
    let call = agent.begin("rm typed");
    std::fs::write(p.history_path().join("gate/snapshot/copies").join(p.version("typed")), "mint\n").unwrap();
    p.remove("typed");
    agent.end(call).warned("not_recorded", "typed");
    assert!(recorded(&p).is_empty());
}

#[test]
fn no_hook_waits_for_another_sessions_verifier() {
    let p = Project::unread(&[("f", "1\n")]);
    let barrier = Barrier::new(&p, "verifier");
    let p = p.configured(&format!("[[verify]]\nrun = '{}'\n", barrier.shell()));
    let writer = p.start(&["write", "slow", "--text", "1\n", "--session", "other"]);
    barrier.wait_for_arrival();
    let agent = Agent::new(&p, "s");
    agent.prompt("work").nothing();
    agent.shell(IDLE).nothing();
    agent.shell("echo 2 > f").nothing();
    assert_eq!(recorded(&p), ["f"]);
    // The tree has changed under the verifier, which may have it run again.
    let released = p.scratch.join("verifier-released");
    let pipe = std::fs::File::options().write(true).open(&released).unwrap();
    p.sh("rm ../verifier-*; : > ../verifier-released");
    drop(pipe);
    Reply::wait(writer).succeeded();
}

#[test]
fn a_command_that_removes_or_breaks_the_settings_is_recorded_and_undone_by_those_it_began_with() {
    for command in ["git clean -fdq -e .env # a-secret", "echo 'bad = [' > .editgate.toml; rm notes # a-secret"] {
        let p = Project::unread(&[]);
        p.put(".editgate.toml", "store = \"../histories\"\n[paths]\nhide = [\".env\"]\n[record]\ncommands = false\n");
        p.put(".env", "hidden-key\n");
        p.put("notes", "typed\n");
        let (before, agent) = (p.tree(), Agent::new(&p, "s"));
        agent.prompt("Clean up");
        agent.shell(command).warned("protected", ".editgate.toml");
        p.ok(&["undo", "--turn"]);
        assert_eq!(p.tree(), before);
        assert!(!finish(p.program("grep", &["-rq", "a-secret", "../histories"]), "").status.success());
        assert!(!["a-secret", "hidden-key"].iter().any(|it| p.history(&["log", "-p"]).contains(it)));
    }
}
