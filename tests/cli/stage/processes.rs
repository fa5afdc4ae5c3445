//! A verifier's processes end when they should, and hold nothing of the gate's.

use std::io::Read;
use std::os::unix::process::CommandExt;
use std::process::Stdio;

use rustix::process::{Pid, Signal, kill_process};

use super::{both_ways, output, verifier};
use crate::support::{Barrier, Project, Reply, finish};

/// A pipe that a background process of the verifier holds open, so that its end tells of that process's death.
struct Witness(std::thread::JoinHandle<()>);

impl Witness {
    /// Shell text that starts the process, and the witness.
    fn new(project: &Project) -> (String, Witness) {
        project.shell("mkfifo ../witness");
        let pipe = project.scratch.join("witness");
        let script = format!("exec 9> {}; sleep 900 &", pipe.display());
        (script, Witness(std::thread::spawn(move || drop(std::fs::File::open(pipe).unwrap().read(&mut [0])))))
    }

    fn wait_for_death(self) {
        let (sender, receiver) = std::sync::mpsc::channel();
        std::thread::spawn(move || sender.send(self.0.join().is_ok()));
        assert_eq!(receiver.recv_timeout(std::time::Duration::from_secs(120)), Ok(true), "it outlived its verifier");
    }
}

#[test]
fn a_timeout_ends_the_whole_group_and_keeps_the_output() {
    let project = Project::new(&[("f", "1\n")]);
    let (background, witness) = Witness::new(&project);
    project.put(".editgate.toml", verifier(&format!("{background} echo so far; wait")) + "timeout = \"2s\"\n");
    let refusal = project.no_edit("verify_timeout", "f", "1", "2", &[]);
    assert_eq!((refusal["verifiers"][0]["status"].as_str(), output(&refusal)), (Some("timeout"), "so far\n"));
    witness.wait_for_death();
}

#[test]
fn the_verifier_dies_with_the_gate_and_the_stage_stays_warm() {
    for signal in [Signal::INT, Signal::TERM, Signal::KILL] {
        let project = Project::new(&[(".gitignore", "out\n"), ("f", "1\n")]);
        let ((background, witness), barrier) = (Witness::new(&project), Barrier::new(&project, "verifier"));
        project.built("touch out");
        let script = format!("{background} {}", barrier.shell());
        let mut gate = project.command(&["edit", "f", "--old", "1", "--new", "2", "--verify", &script]);
        // A suite that a shell started in the background inherits SIGINT as ignored.
        // SAFETY: `signal` is async-signal-safe.
        unsafe {
            gate.pre_exec(|| {
                libc::signal(libc::SIGINT, libc::SIG_DFL);
                Ok(())
            })
        };
        let mut gate = gate.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
        barrier.wait_for_arrival();
        kill_process(Pid::from_child(&gate), signal).unwrap();
        assert!(!gate.wait().unwrap().success());
        witness.wait_for_death();
        assert_eq!(project.text("f"), "1\n");
        project.in_stage("grep 1 f; test -f out");
    }
}

#[test]
fn what_a_verifier_leaves_in_its_group_is_ended() {
    let project = Project::new(&[]);
    let (background, witness) = Witness::new(&project);
    project.in_stage(&background);
    witness.wait_for_death();
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs Linux")]
fn a_daemon_ends_with_its_verifier_and_with_the_gate() {
    for is_killed in [false, true] {
        both_ways(&[("f", "1\n")], "", |project| {
            let ((background, witness), barrier) = (Witness::new(&project), Barrier::new(&project, "verifier"));
            let daemon = format!("env -i setsid sh -c 'cd /; {background} echo >&3; wait' 3> up &");
            let script = format!("mkfifo up; ({daemon}); read _ < up; {}", barrier.shell());
            let mut gate = project.start(&["edit", "f", "--old", "1", "--new", "2", "--verify", &script]);
            barrier.wait_for_arrival();
            if is_killed {
                gate.kill().unwrap()
            } else {
                barrier.release()
            }
            assert_eq!(gate.wait().unwrap().success(), !is_killed);
            witness.wait_for_death();
        });
    }
}

#[test]
fn callers_take_turns_even_with_different_caches_and_others_do_not_wait() {
    let project = Project::new(&[("a", "1\n"), ("b", "1\n")]);
    let barrier = Barrier::new(&project, "verifier");
    let first = project.start(&["edit", "a", "--old", "1", "--new", "2", "--verify", &barrier.shell()]);
    barrier.wait_for_arrival();
    let mut second = project.command(&["--json", "edit", "b", "--old", "1", "--new", "2", "--verify", "true"]);
    second.env("EDITGATE_CACHE_DIR", project.scratch.join("other")).env("EDITGATE_LOCK_TIMEOUT", "50ms");
    assert_eq!(Reply::of(finish(second, "")).code(), "busy");
    project.edit("b", "1", "2", &[]);
    barrier.release();
    Reply::wait(first).succeeded();
}

#[test]
fn a_verifier_gets_no_input_and_no_git_variables_and_may_not_use_the_gate() {
    both_ways(&[("f", "1\n")], "", |mut project| {
        project.env.insert("GIT_INDEX_FILE".into(), "elsewhere".into());
        let gate = crate::support::BINARY;
        let script = format!(
            "test -z \"$(cat)$GIT_INDEX_FILE\" && test -n \"$EDITGATE_STAGE\" && {gate} --json write g --text g | grep bad_request &&
             env -u EDITGATE_STAGE {gate} --json write g --text g | grep bad_request"
        );
        project.json_with(&["edit", "f", "--old", "1", "--new", "2", "--verify", &script], "typed").succeeded();
    });
}

#[test]
fn output_is_bounded_and_names_the_projects_paths() {
    both_ways(&[("f", "1\n")], "", |project| {
        let noisy = "grep -q 1 f && exit; echo \"$PWD/f\"; yes | head -c 5000000; printf '\\377LAST' >&2; exit 3";
        let refusal = project.no_edit("verify_failed", "f", "1", "2", &["--verify", noisy]);
        let text = output(&refusal);
        assert!(
            text.starts_with(&format!("{}/f\n", project.root.display()))
                && text.ends_with("LAST")
                && text.len() <= 16_384
        );
        assert_eq!(refusal["verifiers"][0]["exit_code"], 3);
    });
}

#[test]
fn a_prompt_on_the_terminal_fails_at_once() {
    const ON_A_TERMINAL: &str = "import os, pty, sys
result = os.dup(1)
os.set_inheritable(result, True)
child, _ = pty.fork()
if child == 0:
    os.dup2(result, 1)
    os.execv(sys.argv[1], sys.argv[1:])
sys.exit(os.WEXITSTATUS(os.waitpid(child, 0)[1]))";
    both_ways(&[], "", |project| {
        let gate = [crate::support::BINARY, "--json", "run", "--timeout", "60s", "sh", "-c", "read answer < /dev/tty"];
        let reply = Reply::of(finish(project.program("python3", &[&["-c", ON_A_TERMINAL], &gate[..]].concat()), ""));
        assert!(reply.says("/dev/tty")["exit_code"].is_number(), "{}", reply.content());
    });
}
