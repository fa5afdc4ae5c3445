//! Callers side by side, and disks that fail.

use std::sync::Barrier as Start;

use crate::support::{BINARY, Barrier, Project, Reply, finish, numbered};

fn side_by_side<T: Send>(callers: usize, call: impl Fn(usize) -> T + Sync) -> Vec<T> {
    let (start, call) = (&Start::new(callers), &call);
    std::thread::scope(|scope| {
        let spawn = |caller| {
            scope.spawn(move || {
                start.wait();
                call(caller)
            })
        };
        (0..callers).map(spawn).collect::<Vec<_>>().into_iter().map(|thread| thread.join().unwrap()).collect()
    })
}

#[test]
fn eight_writers_on_one_file_lose_nothing() {
    let p = Project::unread(&[("f", &numbered(40))]);
    side_by_side(8, |writer| {
        let session = format!("--session=w{writer}");
        for line in (writer + 1..=40).step_by(8) {
            let (old, new) = (format!("line {line:05}"), format!("done {line:05}"));
            let attempts = std::iter::repeat_with(|| {
                p.ok(&["read", "f", &session]);
                p.json(&["edit", "f", "--old", &old, "--new", &new, &session])
            });
            attempts.take(2_000).find(|reply| reply.code() != "stale").unwrap().succeeded();
        }
    });
    assert_eq!(p.text("f"), numbered(40).replace("line", "done"));
    assert_eq!(p.history(&["rev-list", "--count", "edits"]), "42");
    p.history(&["fsck", "--strict"]);
}

#[test]
fn simultaneous_callers_with_one_key_land_once() {
    for verifier in [&[][..], &["--verify", "true"]] {
        let p = Project::unread(&[("f", "")]);
        let replies = side_by_side(6, |_| p.ok(&[&["append", "f", "--text", "x\n", "--key", "k"], verifier].concat()));
        assert_eq!(replies.iter().filter(|reply| reply["replayed"] != true).count(), 1);
        assert_eq!(p.text("f"), "x\n");
    }
}

#[test]
fn verified_changes_take_turns_and_the_wait_is_bounded() {
    let p = Project::new(&[("a", "on\n"), ("b", "on\n")]).configured("[[verify]]\nrun = \"grep -q on a b\"\n");
    let barrier = Barrier::new(&p, "verify");
    let first = p.start(&["edit", "a", "--old", "on", "--new", "off", "--verify", &barrier.shell()]);
    barrier.wait_for_arrival();
    let second = ["edit", "b", "--old", "on", "--new", "off"];
    let mut impatient = p.command(&[&["--json"], &second[..]].concat());
    impatient.env("EDITGATE_LOCK_TIMEOUT", "50ms");
    assert_eq!(Reply::of(finish(impatient, "")).code(), "busy");
    let second = p.start(&second);
    barrier.release();
    assert_eq!([Reply::wait(first).code(), Reply::wait(second).code()], ["ok", "verify_failed"]);
}

#[test]
fn an_append_is_verified_again_if_the_file_moved_under_it() {
    let p = Project::unread(&[("f", "1\n")]);
    let barrier = Barrier::new(&p, "verify");
    let running = p.start(&[
        "append",
        "f",
        "--text",
        "2\n",
        "--verify",
        &format!("grep -q typed f || {{ {}; }}", barrier.shell()),
    ]);
    barrier.wait_for_arrival();
    p.put("f", "1\ntyped\n");
    barrier.release();
    Reply::wait(running).succeeded();
    assert_eq!(p.text("f"), "1\ntyped\n2\n");
}

#[test]
fn a_mode_changed_during_verification_is_kept_and_a_swapped_in_link_is_not_followed() {
    let p = Project::new(&[("d/f", "1\n")]);
    let barrier = Barrier::new(&p, "verify");
    let during = |old: &str, new: &str, act: &dyn Fn()| {
        let running = p.start(&["edit", "d/f", "--old", old, "--new", new, "--verify", &barrier.shell()]);
        barrier.wait_for_arrival();
        act();
        barrier.release();
        Reply::wait(running)
    };
    during("1", "2", &|| p.chmod("d/f", 0o600)).succeeded();
    assert_eq!(p.mode("d/f"), 0o600);
    let reply = during("2", "3", &|| {
        std::fs::rename(p.root.join("d"), p.scratch.join("outside")).unwrap();
        p.link("d", "../outside");
    });
    assert_eq!((reply.code(), p.text("../outside/f").as_str()), ("stale", "2\n"));
}

#[test]
fn a_write_that_fails_midway_changes_nothing() {
    let p = Project::new(&[("f", "keep\n")]);
    let (before, long) = (p.tree(), "x".repeat(100_000));
    let limited = p.program(
        "sh",
        &["-c", "ulimit -f 16; exec \"$@\"", "sh", BINARY, "--json", "edit", "f", "--old", "keep", "--new", &long],
    );
    assert_eq!((Reply::of(finish(limited, "")).code(), p.tree()), ("io", before));
    p.edit("f", "keep", "kept", &[]);
    p.history(&["fsck", "--strict"]);
}
